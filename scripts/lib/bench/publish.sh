# shellcheck shell=bash disable=SC2154
# Publishing a mined backlog to NATS JetStream, against a bare libnats loop that has the same messages in memory.

# Starts a server with an empty store, and sets nats_url.
start_nats() {
  /usr/sbin/nats-server --jetstream --store_dir "$work/nats" --addr 127.0.0.1 --port -1 --pid "$work/nats.pid" \
    --log "$work/nats.log" &
  until grep --quiet --no-messages 'Server is ready' "$work/nats.log"; do
    kill -0 $! || fail "nats-server did not start"
    sleep 0.1
  done
  nats_url=nats://$(sed --quiet 's/.*Listening for client connections on //p' "$work/nats.log")
}

stop_nats() {
  [[ -e $work/nats.pid ]] || return 0
  kill -KILL "$(cat "$work/nats.pid")"
  wait "$(cat "$work/nats.pid")" 2>/dev/null || true
  rm -rf "$work"/nats{,.pid,.log}
}

# publish_run FORMAT: adds to adit_times and loop_times. Each run has a new server, and begins with the same trail.
publish_run() {
  local stored time
  start_nats
  adit publish "PUBLISH TABLE sales TO $nats_url/sales FORMAT $1"
  settle
  adit_times+=("$(microseconds adit publish SYNC)")
  settle
  read -r stored time < <(build/adit_bench_nats_loop "$nats_url" sales loop)
  expect_rows "Publishing" "$stored" "$changes"
  loop_times+=("$time")
  adit publish UNPUBLISH ALL
  stop_nats
}

measure_publish() {
  local source_url changes format adit_times loop_times adit_time loop_time
  install_packages nats-server
  build adit_bench_nats_loop
  changes=$(bulk_changes "$percent")
  heading "Publishing to NATS JetStream, bulk: $changes changes"
  source_url=$(database "$source_server" publish)
  bulk_create "$source_url"
  # A subscriber that never reads keeps the whole trail.
  adit publish <<<"SET MINE_DATABASE $source_url"$'\nPREPARE TABLE sales\nSUBSCRIBE keeper ONCE'
  bulk_write "$source_url" "$percent"
  adit publish SYNC
  for format in JSON DEBEZIUM; do
    adit_times=() loop_times=()
    for _ in $(seq "$runs"); do publish_run "$format"; done
    adit_time=$(median "${adit_times[@]}") loop_time=$(median "${loop_times[@]}")
    show "Adit, $format" "$(printf %5d $((changes * 1000 / adit_time))) thousand a second"
    show "A bare libnats loop of those messages" "$(printf %5d $((changes * 1000 / loop_time))) thousand a second"
    verdict p "Publishing against a bare libnats loop, $format" "$loop_time / $adit_time" '>=' 0.8 times
  done
  clear_servers
}
