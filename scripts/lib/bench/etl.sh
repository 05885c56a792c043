# shellcheck shell=bash disable=SC2154
# What a window of 10,000 changes costs beside stage tables of one and ten million rows, and what COMPARE takes.
# The table is that of the bulk workload. One pipeline feeds a PostgreSQL target, APPLY, and an SQLite one, APPLY2.

etl_verbs=(CHANGES NET CURRENT HISTORY)

# etl_window URL ROWS ROUND: 6,000 inserts, 3,000 updates and 1,000 deletes, the last two spread over the whole table.
etl_window() {
  sql "$1" <<SQL
INSERT INTO sales $(sales_rows "$2 + $3 * 6000 + 1" "$2 + $3 * 6000 + 6000");
CREATE TEMP TABLE chosen AS SELECT n, n * ($2 / 4000) - $3 AS id FROM generate_series(1, 4000) n;
UPDATE sales SET quantity = quantity + 1 WHERE id = ANY (ARRAY(SELECT id FROM chosen WHERE n % 4 > 0));
DELETE FROM sales WHERE id = ANY (ARRAY(SELECT id FROM chosen WHERE n % 4 = 0));
SQL
  adit own SYNC
}

# etl_milliseconds APPLY VERB
etl_milliseconds() {
  local consumer=job
  [[ $2 == CHANGES || $2 == NET ]] || consumer=''
  echo $(($(microseconds adit own ETL "$2" RUN sales $consumer ON "$1") / 1000))
}

# on_both_targets FUNCTION ROWS: side by side, since each keeps one core busy for minutes.
on_both_targets() {
  "$1" "$2" APPLY &
  "$1" "$2" APPLY2
  wait $!
}

etl_first_runs() {
  local verb time
  adit own CREATE CONSUMER job AFTER NOW ON "$2"
  for verb in CURRENT HISTORY; do
    time=$(etl_milliseconds "$2" $verb)
    show "$1 rows, $2: first $verb" "$time ms"
  done
}

etl_purge() {
  local time
  time=$(microseconds adit own PURGE STAGE ON "$2")
  show "$1 rows, $2: PURGE STAGE" "$((time / 1000)) ms"
}

# measure_etl_at ROWS: adds to the array `medians`.
measure_etl_at() {
  local from to apply verb round time
  local -A times=()
  from=$(database "$source_server" own)
  to=$(database "$target_server" own)
  sql "$from" "$create_sales; INSERT INTO sales $(sales_rows 1 "$1")"
  adit own <<DDC
SET MINE_DATABASE $from
SET APPLY_DATABASE $to
SET APPLY2.APPLY_DATABASE sqlite:own.db
PREPARE TABLE sales LOAD
SYNC
DDC
  on_both_targets etl_first_runs "$1"
  # Autovacuum is off.
  sql "$to" 'VACUUM ANALYZE'
  for ((round = 0; round < runs; round++)); do
    etl_window "$from" "$1" $round
    settle
    for apply in APPLY APPLY2; do
      adit own EXTEND WINDOW job ON $apply
      for verb in "${etl_verbs[@]}"; do
        times[$apply $verb]+=" $(etl_milliseconds $apply "$verb")"
        [[ $verb != CHANGES && $verb != NET ]] || expect_rows "$verb" $(($(wc --lines <"$work/adit.log") - 1)) 10000
      done
      adit own PURGE WINDOW job ON $apply
    done
  done
  for apply in APPLY APPLY2; do
    for verb in "${etl_verbs[@]}"; do
      # shellcheck disable=SC2086
      medians[$1 $apply $verb]=$(median ${times[$apply $verb]})
      show "$1 rows, $apply: $verb of a window" "${medians[$1 $apply $verb]} ms"
    done
    time=$(microseconds with_peak own COMPARE ALL ON $apply)
    show "$1 rows, $apply: COMPARE" "$((time / 1000)) ms, $(($(cat "$work/peak") / 1024)) MB"
  done
  on_both_targets etl_purge "$1"
  clear_servers
}

measure_etl() {
  local small=$((10000 * percent)) large=$((100000 * percent)) apply verb
  local -A medians=()
  heading "The ETL kit"
  ((percent >= 10)) || fail "the part etl needs --percent 10 or more"
  measure_etl_at $small
  measure_etl_at $large
  for apply in APPLY APPLY2; do
    for verb in "${etl_verbs[@]}"; do
      verdict w "$verb of a window at ten times the stage rows, $apply" \
        "${medians[$large $apply $verb]} / ${medians[$small $apply $verb]}" '<=' 2 times
    done
  done
}
