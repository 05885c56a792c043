# shellcheck shell=bash disable=SC2154
# What an open web page and a scraper cost mine, with 1,000 tables and 5,000 changes a second.

# web_ticks PID: its processor time, with that of the consoles that it has run.
web_ticks() {
  awk '{ print $14 + $15 + $16 + $17 }' "/proc/$1/stat"
}

# web_watch URL SECONDS: asks as often as the page does, and for the metrics every 15 seconds.
web_watch() {
  local second paths
  for ((second = 0; second < $2; second++)); do
    paths=("api/overview?after=$(((EPOCHSECONDS - 1) * 1000))" api/feed)
    ((second % 2 != 0)) || paths+=(status)
    ((second % 15 != 0)) || paths+=(metrics)
    curl --silent --show-error --fail --fail-early --noproxy '*' --oauth2-bearer "$(<"$work/web.adit/token")" \
      "${paths[@]/#/$1/}" >/dev/null
    sleep 1
  done
}

measure_web() {
  local url address pid case before began writer seconds=30
  heading "Mine's share of a core beside its web page, with 1,000 tables and 5,000 changes a second"
  install_packages curl
  url=$(database "$source_server" web)
  bulk_create "$url"
  sql "$url" <<<"SELECT format('CREATE TABLE t%s (LIKE sales INCLUDING ALL)', n) FROM generate_series(2, 1000) n \gexec"
  pipeline web "$url" "$(database "$target_server" web)"
  adit web --daemon START ALL
  pid=$(build/adit --ddcfile "$work/web.ddc" --json LIST STATUS | grep --only-matching '"pid":[0-9]*' | head -n 1 | cut -d: -f2)
  address=127.0.0.1:$(shuf --input-range=30000-32000 --head-count=1)
  for case in "No listener" "Nobody watching" "A page and a scraper"; do
    [[ $case != Nobody* ]] || adit web SET MINE_LISTEN_INTERFACE "$address"
    # The first answers read the registry and the trail so far.
    if [[ $case == A* ]]; then web_watch "http://$address" 3; else sleep 3; fi
    before=$(web_ticks "$pid") began=$EPOCHSECONDS
    bulk_pace "$url" $seconds &
    writer=$!
    [[ $case != A* ]] || web_watch "http://$address" $seconds
    wait $writer
    show "$case" "$(calculate %.1f "100 * ($(web_ticks "$pid") - $before) / $(getconf CLK_TCK) / ($EPOCHSECONDS - $began)")%"
  done
  adit web SHUTDOWN ALL
  clear_servers
}
