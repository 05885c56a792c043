# shellcheck shell=bash disable=SC2154
# How time, memory and idle work grow with the backlog, the tables and a transaction.

# nanoseconds_per_change TARGET_URL CHANGES: of SYNC, less the time of the SYNC with nothing to do in $start_up.
nanoseconds_per_change() {
  local time
  settle
  time=$(microseconds with_peak own SYNC)
  expect_rows SYNC "$(stage_rows "$1")" "$2"
  echo $(((time - start_up) * 1000 / $2))
}

# with_peak PIPELINE COMMAND ...: leaves in $work/peak the most kilobytes that any of the command's processes held.
with_peak() {
  /usr/bin/time --format=%M --output="$work/peak" build/adit --ddcfile "$work/$1.ddc" "${@:2}" >/dev/null
}

# Sets $from, $to and $start_up, for a pipeline named `own` on what the command makes in the source.
own_pipeline() {
  from=$(database "$source_server" own)
  to=$(database "$target_server" own)
  "$1" "$from" "${@:2}"
  pipeline own "$from" "$to"
  # A checkpoint lets the slot move past the statements of PREPARE.
  settle
  adit own SYNC
  start_up=$(microseconds adit own SYNC)
}

measure_backlog() {
  local workload from to start_up scale costs
  heading "Ten times the backlog"
  for workload in "${workloads[@]}"; do
    costs=()
    for scale in $(((percent + 3) / 4)) $((((percent + 3) / 4) * 10)); do
      own_pipeline "${workload}_create"
      "${workload}_write" "$from" "$scale"
      costs+=("$(nanoseconds_per_change "$to" "$("${workload}_changes" "$scale")")")
      show "$workload, $("${workload}_changes" "$scale") changes" "${costs[-1]} ns a change"
      clear_servers
    done
    verdict h "Time a change at ten times the backlog, $workload" "${costs[1]} / ${costs[0]}" '<=' 1.2 times
  done
}

# create_copies URL WORKLOAD TABLES: sets $copies. Each has the first 1,000 rows of its original.
create_copies() {
  "$2_create" "$1"
  copies=$(($3 / $(sql "$1" "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'")))
  sql "$1" <<SQL
SET synchronous_commit = off;
ALTER SCHEMA public RENAME TO originals;
CREATE SCHEMA public;
SELECT format('CREATE TABLE %1\$s_%2\$s (LIKE originals.%1\$s INCLUDING ALL);
               INSERT INTO %1\$s_%2\$s TABLE originals.%1\$s LIMIT 1000', tablename, copy)
FROM pg_tables, generate_series(0, $copies - 1) copy WHERE schemaname = 'originals'
\gexec
SQL
}

measure_tables() {
  local workload from to start_up tables copies costs
  heading "Ten times the tables"
  for workload in "${workloads[@]}"; do
    costs=()
    for tables in 100 1000; do
      own_pipeline create_copies "$workload" "$tables"
      "${workload}_spread" "$from" "$percent" "$copies"
      costs+=("$(nanoseconds_per_change "$to" "$("${workload}_changes" "$percent")")")
      show "$workload, $tables tables" "${costs[-1]} ns a change, after $((start_up / 1000)) ms to start"
      if ((tables == 1000)); then
        verdict g "Peak memory with 1,000 tables, $workload" "$(<"$work/peak") / 1024" '<=' 256 MB
        [[ $workload != "${workloads[0]}" ]] || measure_idling
      fi
      clear_servers
    done
    verdict i "Time a change at ten times the tables, $workload" "${costs[1]} / ${costs[0]}" '<=' 1.2 times
  done
}

# The nanoseconds that all threads of these processes have run.
run_time() {
  local pid
  for pid in "$@"; do cat "/proc/$pid/task"/*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

measure_idling() {
  local seconds=20 own served before server
  adit own --daemon <<<$'START ALL\nSYNC'
  mapfile -t own < <(build/adit --ddcfile "$work/own.ddc" --json LIST STATUS | grep -oP '"pid":\K[0-9]+')
  mapfile -t served < <(for server in "$from" "$to"; do
    sql "$server" "SELECT pid FROM pg_stat_activity WHERE application_name = 'adit'"
  done)
  ((${#own[@]} == 2)) || fail "mine and apply are not both running"
  sleep 2
  before=("$(run_time "${own[@]}")" "$(run_time "${served[@]}")")
  sleep "$seconds"
  verdict j "An idle pipeline of 1,000 tables" "($(run_time "${own[@]}") - ${before[0]}) / 1e7 / $seconds" '<=' 1 '%'
  show "idle, the servers' work for it" \
    "$(calculate %.2f "($(run_time "${served[@]}") - ${before[1]}) / 1e7 / $seconds")% of a core"
  adit own SHUTDOWN ALL
}

# show_peak LABEL PIPELINE PROCESS
show_peak() {
  local time
  time=$(microseconds with_peak "$2" SYNC "$3")
  show "$1" "$(($(<"$work/peak") / 1024)) MB, $((time / 1000000)) s"
  verdict g "Peak memory for one transaction, $1" "$(<"$work/peak") / 1024" '<=' 256 MB
}

measure_memory() {
  local from to start_up rows=$((100000 * percent))
  heading "One transaction of $rows rows"
  own_pipeline bulk_create
  adit wal <<<"SET MINE_DATABASE $from"$'\nPREPARE SCHEMA public\nSYNC\nSET MINE_ENGINE WAL'
  sql "$from" "INSERT INTO sales $(sales_rows 1 "$rows")"
  show_peak mine own MINE
  show_peak apply own APPLY
  show_peak 'mine with the WAL engine' wal MINE
  expect_rows SYNC "$(stage_rows "$to")" "$rows"
  expect_decoded wal "$rows"
  clear_servers
}
