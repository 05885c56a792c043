# shellcheck shell=bash disable=SC2154,SC2034
# A mirror beside a plain subscription: both drain one backlog into the same tables.

measure_mirror() {
  local workload
  for workload in "${workloads[@]}"; do
    drain_into_mirrors
    clear_servers
  done
}

drain_into_mirrors() {
  local source_url changes run peer source_fingerprint
  local -A times time labels=([plain]='A plain subscription' [mirror]='SYNC into mirrors')
  changes=$("${workload}_changes" "$percent")
  heading "Mirror, $workload: $changes changes"
  source_url=$(database "$source_server" "$workload")
  "${workload}_create" "$source_url"
  publish "$source_url"
  for run in $(seq "$runs"); do
    plain_prepare "plain_$run"
    mirror_prepare "mirror_$run"
  done
  "${workload}_write" "$source_url" "$percent"
  sql "$source_url" 'INSERT INTO bench.marker DEFAULT VALUES'
  source_fingerprint=$(fingerprint "$source_url")

  for run in $(seq "$runs"); do
    for peer in plain mirror; do
      settle
      times[$peer]+=" $("${peer}_time" "${peer}_$run")"
    done
  done
  for peer in plain mirror; do
    # shellcheck disable=SC2086 # One word for each run.
    time[$peer]=$(median ${times[$peer]})
    show "${labels[$peer]}" "$(printf %5d $((changes * 1000 / time[$peer]))) thousand a second; seconds:$(
      for each in ${times[$peer]}; do calculate ' %.2f' "$each / 1e6"; done
    )"
  done
  verdict b "A mirror against a plain subscription, $workload" "${time[plain]} / ${time[mirror]}" '>=' 1 times
}

# The target begins with the source's tables and rows, as the subscription's does.
mirror_prepare() {
  local target_url
  target_url=$(database "$target_server" "$1")
  "${workload}_create" "$target_url"
  adit "$1" <<DDC
SET MINE_DATABASE $source_url
SET APPLY_DATABASE $target_url
PREPARE SCHEMA public AS MIRROR
SYNC
DDC
}

mirror_time() {
  microseconds adit "$1" SYNC
  [[ $(fingerprint "$target_server/$1") == "$source_fingerprint" ]] || fail "$1 differs from the source"
}
