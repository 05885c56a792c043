# shellcheck shell=bash disable=SC2154
# From commit to visible, while a workload runs at 5,000 changes a second: marker rows are committed beside it,
# and the target is polled for them. One peer runs at a time.

# watch_markers WORKLOAD SOURCE_URL TARGET_URL QUERY: prints the median and 99th percentile, in microseconds.
watch_markers() {
  local seconds=$((2 + 10 * percent / 100))
  sql "$2" 'DROP SEQUENCE IF EXISTS bench.mark; CREATE SEQUENCE bench.mark' 2>/dev/null
  settle
  "$1_pace" "$2" $((seconds + 1)) &
  $probe watch "$2" "$3" "$4" "$seconds"
  wait $!
}

measure_latency() {
  local workload from to plain durable own
  heading "Latency"
  for workload in "${workloads[@]}"; do
    from=$(database "$source_server" "$workload")
    "${workload}_create" "$from"
    publish "$from"
    to=$(database "$target_server" plain)
    subscribe "$workload" "$from" "$to"
    sql "$to" 'CREATE INDEX ON bench.marker (id); ALTER SUBSCRIPTION plain ENABLE'
    plain=$(watch_markers "$workload" "$from" "$to" 'SELECT max(id) FROM bench.marker')
    # By default a subscription shows rows before they are on disk.
    sql "$to" 'TRUNCATE bench.marker'
    sql "$to" 'ALTER SUBSCRIPTION plain SET (synchronous_commit = local)'
    durable=$(watch_markers "$workload" "$from" "$to" 'SELECT max(id) FROM bench.marker')
    sql "$to" 'ALTER SUBSCRIPTION plain DISABLE'

    sql "$from" 'TRUNCATE bench.marker'
    to=$(database "$target_server" own)
    pipeline own "$from" "$to"
    adit own --daemon <<<$'PREPARE TABLE bench.marker\nSTART ALL\nSYNC'
    own=$(watch_markers "$workload" "$from" "$to" 'SELECT new_id FROM bench.marker ORDER BY commit_scn DESC LIMIT 1')
    adit own SHUTDOWN ALL
    show "$workload, plain subscription" "median ${plain% *} µs, 99th percentile ${plain#* } µs"
    show "$workload, the same with durable commits" "median ${durable% *} µs, 99th percentile ${durable#* } µs"
    show "$workload, Adit" "median ${own% *} µs, 99th percentile ${own#* } µs"
    verdict f "99th percentile against a plain subscription's, $workload" "${own#* } / ${plain#* }" '<=' 3 times
    clear_servers
  done
}
