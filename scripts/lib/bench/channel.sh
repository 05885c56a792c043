# shellcheck shell=bash disable=SC2154,SC2034
# One backlog goes to an apply beside mine, and to one that fetches the trail over HTTPS on loopback. Both
# sides' TLS and compression therefore share the cores with everything else.

# far_pipeline NAME SOURCE_URL TARGET_URL: NAME mines and listens, and NAME_far applies. Both are left stopped.
far_pipeline() {
  local port=$((20000 + RANDOM % 10000))
  while [[ -n $(ss --no-header --tcp --all "sport = $port") ]]; do ((++port)); done
  adit "$1" --daemon <<DDC
SET MINE_DATABASE $2
SET MINE_LISTEN_INTERFACE 127.0.0.1:$port
CREATE CERTIFICATE
PREPARE SCHEMA public
START MINE
DDC
  adit "$1_far" <<DDC
SET APPLY_FROM https://127.0.0.1:$port
SET APPLY_DATABASE $3
$(grep -E 'NETWORK_(TOKEN|CERTIFICATE)' "$work/$1.ddc")
SYNC
DDC
  adit "$1" SHUTDOWN MINE
}

start_mine_and_sync() {
  adit "$1" --daemon START MINE
  adit "$2" SYNC
}

# time_channel MINING_PIPELINE APPLYING_PIPELINE: the target database is named after the first.
time_channel() {
  settle
  microseconds start_mine_and_sync "$1" "$2"
  adit "$1" SHUTDOWN MINE
  expect_rows "$2" "$(stage_rows "$target_server/$1")" "$changes"
}

measure_channel() {
  local workload from changes run beside over_https
  for workload in "${workloads[@]}"; do
    changes=$("${workload}_changes" "$percent")
    heading "Between machines, $workload: $changes changes"
    from=$(database "$source_server" "$workload")
    "${workload}_create" "$from"
    for run in $(seq "$runs"); do
      pipeline "beside_$run" "$from" "$(database "$target_server" "beside_$run")"
      far_pipeline "https_$run" "$from" "$(database "$target_server" "https_$run")"
    done
    "${workload}_write" "$from" "$percent"
    beside=() over_https=()
    for run in $(seq "$runs"); do
      beside+=("$(time_channel "beside_$run" "beside_$run")")
      over_https+=("$(time_channel "https_$run" "https_${run}_far")")
    done
    show "Apply beside mine" "$((changes * 1000 / $(median "${beside[@]}"))) thousand a second"
    show "Apply over HTTPS" "$((changes * 1000 / $(median "${over_https[@]}"))) thousand a second"
    verdict l "Over HTTPS against beside mine, $workload" \
      "$(median "${beside[@]}") / $(median "${over_https[@]}")" '>=' 0.8 times
    clear_servers
    rm -f "$work"/*.{crt,key}
  done
}
