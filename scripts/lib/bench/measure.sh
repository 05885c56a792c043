# shellcheck shell=bash disable=SC2154,SC2034
# What every part of the benchmark needs: timing, reporting, databases and pipelines.

probe=build/adit_bench_probe

# Prints how many microseconds the command takes.
microseconds() {
  local began=${EPOCHREALTIME/[.,]/}
  "$@" >&2
  echo $((${EPOCHREALTIME/[.,]/} - began))
}

# calculate FORMAT EXPRESSION
calculate() {
  awk "BEGIN { printf \"$1\", ($2) }"
}

median() {
  printf '%s\n' "$@" | sort --numeric-sort | sed --quiet "$((($# + 1) / 2))p"
}

# show LABEL TEXT
show() {
  printf '%-46s %s\n' "$1" "$2"
}

# verdict ORDER LABEL EXPRESSION {'>=' | '<='} TARGET UNIT: a line for the summary.
verdict() {
  local value outcome
  value=$(calculate %.2f "$3")
  outcome=$(calculate %s "$value $4 $5 ? \"met\" : \"MISSED\"")
  printf '%s|%-58s %8s %-5s target %s %-4s %s\n' "$1" "$2" "$value" "$6" "$4" "$5" "$outcome" >>"$work/verdicts"
}

# expect_rows WHO COUNT WANTED
expect_rows() {
  (($2 == $3)) || fail "$1 delivered $2 changes of $3"
}

# database SERVER NAME: creates it, and prints its URL.
database() {
  sql "$1/postgres" "CREATE DATABASE $2"
  echo "$1/$2"
}

# Drops every database and pipeline, so that what comes next pays for none of them.
clear_servers() {
  local server name
  rm -rf "$work"/*.{ddc,adit,db,db-wal,db-shm,copy}
  for server in "$target_server" "$source_server"; do
    for name in $(sql "$server/postgres" "SELECT datname FROM pg_database WHERE oid >= 16384"); do
      sql "$server/$name" <<'SQL'
SELECT 'ALTER SUBSCRIPTION ' || subname || ' SET (slot_name = NONE)', 'DROP SUBSCRIPTION ' || subname
FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database()
\gexec
SQL
      sql "$server/postgres" "DROP DATABASE $name (FORCE)"
    done
  done
}

# So that nobody pays for flushing what was written before their turn.
settle() {
  sql "$source_server/postgres" CHECKPOINT
  sql "$target_server/postgres" CHECKPOINT
  sync --file-system "$work"
}

# adit PIPELINE [COMMAND ...]: prints nothing unless it fails.
adit() {
  build/adit --ddcfile "$work/$1.ddc" "${@:2}" >"$work/adit.log" 2>&1 || fail "adit failed: $(cat "$work/adit.log")"
}

# pipeline NAME SOURCE_URL TARGET_URL: with the default settings, and its stage tables made.
pipeline() {
  adit "$1" <<DDC
SET MINE_DATABASE $2
SET APPLY_DATABASE $3
PREPARE SCHEMA public
SYNC
DDC
}

# expect_decoded PIPELINE CHANGES: mine's last run took them all from the physical log.
expect_decoded() {
  adit "$1" LIST STATUS
  grep --quiet "Rows decoded from WAL: $2;" "$work/adit.log" ||
    fail "$1 did not decode all $2 changes from WAL: $(cat "$work/adit.log" "$work/$1.adit/log/mine.log")"
}

stage_rows() {
  count_rows "$1" "SELECT format('%I.%I', stage_schema, stage_table) FROM adit_tables"
}
