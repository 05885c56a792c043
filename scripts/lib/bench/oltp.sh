# shellcheck shell=bash disable=SC2154
# OLTP: 400,000 changes in 100,000 transactions of pgbench's standard script, at scale 4.

oltp_changes() {
  echo $((4000 * $1))
}

# Prints nothing unless it fails.
pgbench() {
  "$(postgres_program pgbench)" "$@" &>"$work/pgbench.log" || fail "pgbench failed: $(cat "$work/pgbench.log")"
}

oltp_create() {
  pgbench --initialize --scale=4 --init-steps=dtGvp "$1"
}

oltp_write() {
  pgbench --no-vacuum --protocol=prepared --client=4 --jobs=2 --transactions=$((250 * $2)) "$1"
}

# The same statements. pgbench puts variables into their text when it does not prepare them.
oltp_spread() {
  pgbench --no-vacuum --client=4 --jobs=2 --transactions=$((250 * $2)) --file=/dev/stdin "$1" <<SQL
\set copy random(0, $3 - 1)
\set aid random(1, 1000)
\set tid random(1, 40)
\set bid random(1, 4)
\set delta random(-5000, 5000)
UPDATE pgbench_accounts_:copy SET abalance = abalance + :delta WHERE aid = :aid \;
UPDATE pgbench_tellers_:copy SET tbalance = tbalance + :delta WHERE tid = :tid \;
UPDATE pgbench_branches_:copy SET bbalance = bbalance + :delta WHERE bid = :bid \;
INSERT INTO pgbench_history_:copy (tid, bid, aid, delta, mtime) VALUES (:tid, :bid, :aid, :delta, current_timestamp)
SQL
}

oltp_pace() {
  pgbench --no-vacuum --protocol=prepared --client=4 --rate=1250 --time="$2" "$1"
}

oltp_on_sqlite() {
  sqlite3 "$1" >/dev/null <<'SQL'
PRAGMA journal_mode = WAL;
CREATE TABLE accounts (aid integer PRIMARY KEY, bid int, abalance int, filler text);
CREATE TABLE tellers (tid integer PRIMARY KEY, bid int, tbalance int, filler text);
CREATE TABLE branches (bid integer PRIMARY KEY, bbalance int, filler text);
CREATE TABLE history (tid int, bid int, aid int, delta int, mtime text, filler text);
INSERT INTO accounts SELECT value, value / 100000, 0, printf('%84s', '') FROM generate_series(0, 399999);
INSERT INTO tellers SELECT value, value / 10, 0, NULL FROM generate_series(0, 39);
INSERT INTO branches SELECT value, 0, NULL FROM generate_series(0, 3);
SQL
  "${@:3}"
  $probe repeat "$1" $((1000 * $2)) 'BEGIN IMMEDIATE' \
    'UPDATE accounts SET abalance = abalance + 7 WHERE aid = ?1 * 7919 % 400000' \
    'SELECT abalance FROM accounts WHERE aid = ?1 * 7919 % 400000' \
    'UPDATE tellers SET tbalance = tbalance + 7 WHERE tid = ?1 % 40' \
    'UPDATE branches SET bbalance = bbalance + 7 WHERE bid = ?1 % 4' \
    'INSERT INTO history VALUES (?1 % 40, ?1 % 4, ?1 * 7919 % 400000, 7, current_timestamp, NULL)' COMMIT
}
