# shellcheck shell=bash disable=SC2154,SC2034
# Whatever has its throughput measured. Each takes NAME, which is its own in each run, and sees $workload,
# $source_url and $changes.
#   PEER_prepare   begins to keep the source's changes, but delivers none
#   PEER_ready     if it is defined, runs once all peers are prepared
#   PEER_time      delivers them all, checks that, and prints how many microseconds the delivery took
# They run in this order, and some use what an earlier one of the same $run has left.
peers=(trigger plain sync sync_wal recvlogical mine mine_wal apply copy apply_sqlite inserts)
declare -A titles=(
  [trigger]='Subscription with a trigger' [plain]='Plain subscription' [sync]='Adit: SYNC'
  [recvlogical]='pg_recvlogical' [mine]='Adit: mine alone' [copy]='Binary COPY' [apply]='Adit: apply alone'
  [sync_wal]='Adit: SYNC, WAL engine' [mine_wal]='Adit: mine, WAL engine'
  [inserts]='SQLite: prepared inserts' [apply_sqlite]='Adit: apply into SQLite')

plain_prepare() {
  subscribe "$workload" "$source_url" "$(database "$target_server" "$1")"
}

plain_time() {
  microseconds drain_subscription "$target_server/$1"
  [[ $(fingerprint "$target_server/$1") == "$source_fingerprint" ]] || fail "$1 differs from the source"
}

trigger_prepare() {
  plain_prepare "$1"
  add_stage_triggers "$target_server/$1"
}

trigger_time() {
  microseconds drain_subscription "$target_server/$1"
  expect_rows "$1" "$(count_rows "$target_server/$1" \
    "SELECT format('stage.%I', tablename) FROM pg_tables WHERE schemaname = 'stage'")" "$changes"
}

sync_prepare() {
  pipeline "$1" "$source_url" "$(database "$target_server" "$1")"
}

sync_time() {
  microseconds adit "$1" SYNC
  expect_rows "$1" "$(stage_rows "$target_server/$1")" "$changes"
}

sync_wal_prepare() {
  sync_prepare "$1"
}

# It goes past the other pipelines' PREPARE first, which the logical engine would have to read for it.
sync_wal_ready() {
  adit "$1" <<<$'SYNC\nSET MINE_ENGINE WAL'
}

sync_wal_time() {
  sync_time "$1"
  expect_decoded "$1" "$changes"
}

recvlogical_prepare() {
  sql "$source_url" "SELECT pg_create_logical_replication_slot('$1', 'pgoutput')" >/dev/null
}

# It has no rows to count, but it ends only at the position that it is given.
recvlogical_time() {
  microseconds "$(postgres_program pg_recvlogical)" --dbname="$source_url" --slot="$1" --start --no-loop \
    --endpos="$end_of_backlog" --file=/dev/null --fsync-interval=0 \
    --option=proto_version=1 --option=publication_names=bench --option=binary=true
}

# One trail serves two applies, each timed alone while the other's setting is away. They check its rows.
mine_prepare() {
  pipeline "$1" "$source_url" "$(database "$target_server" "$1")"
  adit "$1" <<<"SET APPLY2.APPLY_DATABASE sqlite:$1.db"$'\nSYNC'
}

mine_time() {
  microseconds adit "$1" SYNC MINE
}

mine_wal_prepare() {
  sync_prepare "$1"
}

mine_wal_ready() {
  sync_wal_ready "$1"
}

mine_wal_time() {
  mine_time "$1"
  expect_decoded "$1" "$changes"
}

# time_apply PIPELINE PATTERN: without the DDC file's lines that match.
time_apply() {
  cp "$work/$1.ddc" "$work/whole"
  sed --in-place "/$2/d" "$work/$1.ddc"
  microseconds adit "$1" SYNC APPLY
  cp "$work/whole" "$work/$1.ddc"
}

apply_time() {
  time_apply "mine_$run" APPLY2
  expect_rows "$1" "$(stage_rows "$target_server/mine_$run")" "$changes"
}

apply_sqlite_time() {
  time_apply "mine_$run" 'SET APPLY_DATABASE'
}

# The server reads the files itself, into empty copies of the stage tables, in one transaction.
copy_time() {
  local url=$target_server/mine_$run folder=$work/target
  sql "$url" <<SQL
CREATE SCHEMA copied;
SELECT format('COPY %I TO %L (FORMAT binary)', stage_table, '$folder/' || stage_table),
       format('CREATE TABLE copied.%1\$I (LIKE %1\$I INCLUDING ALL)', stage_table) FROM adit_tables
\gexec
SQL
  settle
  microseconds sql "$url" "$(sql "$url" \
    "SELECT format('COPY copied.%I FROM %L (FORMAT binary);', stage_table, '$folder/' || stage_table) FROM adit_tables")"
  expect_rows "$1" "$(count_rows "$url" "SELECT format('copied.%I', stage_table) FROM adit_tables")" "$changes"
}

inserts_time() {
  local outcome
  outcome=$($probe insert-again "$work/mine_$run.db" "$work/$1.db")
  expect_rows "apply into SQLite" "${outcome#* }" "$changes"
  echo "${outcome% *}"
}
