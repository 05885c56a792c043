# shellcheck shell=bash disable=SC2154
# What the audit trigger costs a transaction of pgbench's standard script, which has four writing statements.
# One client picks at random between two captured copies of the tables, so that noise falls on both alike.

audit_script() {
  cat <<SQL
\set aid random(1, 400000)
\set tid random(1, 40)
\set bid random(1, 4)
BEGIN;
UPDATE $1.pgbench_accounts SET abalance = abalance + 7 WHERE aid = :aid;
SELECT abalance FROM $1.pgbench_accounts WHERE aid = :aid;
UPDATE $1.pgbench_tellers SET tbalance = tbalance + 7 WHERE tid = :tid;
UPDATE $1.pgbench_branches SET bbalance = bbalance + 7 WHERE bid = :bid;
INSERT INTO $1.pgbench_history (tid, bid, aid, delta, mtime) VALUES (:tid, :bid, :aid, 7, current_timestamp);
END;
SQL
}

# audit_latency SCRIPT_NUMBER: the median microseconds in pgbench's log.
audit_latency() {
  local times
  mapfile -t times < <(awk -v script="$1" '$4 == script { print $3 }' "$work"/audit_log.*)
  median "${times[@]}"
}

measure_audit() {
  local url schema commit plain audited
  heading "The cost of audit columns to a transaction on PostgreSQL"
  url=$(database "$source_server" own)
  for schema in plain audited; do
    sql "$url" "CREATE SCHEMA $schema"
    PGOPTIONS="-c search_path=$schema" oltp_create "$url"
    audit_script $schema >"$work/$schema.sql"
    adit own <<<"SET MINE_DATABASE $url"$'\n'"PREPARE SCHEMA $schema"
  done
  adit own CDCAUDIT SCHEMA audited CUSER who
  for commit in on off; do
    rm -f "$work"/audit_log.*
    PGOPTIONS="-c synchronous_commit=$commit" pgbench --no-vacuum --protocol=prepared --transactions=$((100 * percent)) \
      --file="$work/plain.sql" --file="$work/audited.sql" --log --log-prefix="$work/audit_log" "$url"
    plain=$(audit_latency 0) audited=$(audit_latency 1)
    show "synchronous_commit = $commit" "$plain µs without, $audited µs with: $(calculate %.2f "$audited / $plain") times"
  done
  show "A message" "$(sql "$url" "SELECT max(length(data)) FROM pg_replication_slots, pg_logical_slot_peek_binary_changes(
    slot_name, NULL, 1000, 'proto_version', '1', 'publication_names', slot_name::text, 'messages', 'true')
    WHERE get_byte(data, 0) = ascii('M')") bytes"
  clear_servers
}
