# shellcheck shell=bash disable=SC2154,SC2034
# Each workload is written once, and then every peer drains that backlog.

measure_throughput() {
  local workload
  for workload in "${workloads[@]}"; do
    drain_with_every_peer
    clear_servers
  done
}

drain_with_every_peer() {
  local source_url changes step run peer end_of_backlog source_fingerprint
  local -A times time
  changes=$("${workload}_changes" "$percent")
  heading "Throughput, $workload: $changes changes"
  source_url=$(database "$source_server" "$workload")
  "${workload}_create" "$source_url"
  publish "$source_url"
  for step in prepare ready; do
    for run in $(seq "$runs"); do
      for peer in "${peers[@]}"; do
        ! declare -F "${peer}_$step" >/dev/null || "${peer}_$step" "${peer}_$run"
      done
    done
  done
  "${workload}_write" "$source_url" "$percent"
  end_of_backlog=$(sql "$source_url" 'INSERT INTO bench.marker DEFAULT VALUES RETURNING pg_current_wal_insert_lsn()')
  source_fingerprint=$(fingerprint "$source_url")

  for run in $(seq "$runs"); do
    for peer in "${peers[@]}"; do
      settle
      times[$peer]+=" $("${peer}_time" "${peer}_$run")"
    done
  done
  for peer in trigger plain sync sync_wal recvlogical mine mine_wal copy apply inserts apply_sqlite; do
    # shellcheck disable=SC2086 # One word for each run.
    time[$peer]=$(median ${times[$peer]})
    printf '%s\t%s\t%s\n' "$workload" "${titles[$peer]}" $((changes * 1000 / time[$peer])) >>"$work/rates"
    show "${titles[$peer]}" "$(printf %5d $((changes * 1000 / time[$peer]))) thousand a second; seconds:$(
      for each in ${times[$peer]}; do calculate ' %.2f' "$each / 1e6"; done
    )"
  done
  verdict a "SYNC against a subscription with a trigger, $workload" "${time[trigger]} / ${time[sync]}" '>=' 3.5 times
  verdict b "SYNC against a plain subscription, $workload" "${time[plain]} / ${time[sync]}" '>=' 1.3 times
  verdict c "Mine against pg_recvlogical, $workload" "${time[recvlogical]} / ${time[mine]}" '>=' 2 times
  verdict cw "WAL engine: SYNC against a trigger, $workload" "${time[trigger]} / ${time[sync_wal]}" '>=' 4.5 times
  verdict cw "WAL engine: SYNC against a plain subscription, $workload" "${time[plain]} / ${time[sync_wal]}" '>=' 1.6 times
  verdict cw "WAL engine: mine against pg_recvlogical, $workload" "${time[recvlogical]} / ${time[mine_wal]}" '>=' 10 times
  verdict d "Apply against binary COPY, $workload" "${time[copy]} / ${time[apply]}" '>=' 0.9 times
  verdict e "Apply into SQLite against prepared inserts, $workload" "${time[inserts]} / ${time[apply_sqlite]}" '>=' 1 times
}
