# shellcheck shell=bash disable=SC2154
# What capture costs the source's own writes, with mine stopped so that it takes no core from them.

# write_on URL WORKLOAD PERCENT: prints the microseconds and the bytes of WAL.
write_on() {
  local start time
  settle
  start=$(sql "$1" 'SELECT pg_current_wal_insert_lsn()')
  time=$(microseconds "$2_write" "$1" "$3")
  echo "$time $(sql "$1" "SELECT pg_current_wal_insert_lsn() - '$start'")"
}

prepare_sqlite() {
  adit own <<<"SET MINE_DATABASE sqlite:$1"$'\nPREPARE SCHEMA main'
}

measure_cost() {
  local workload scale=$(((percent + 3) / 4)) url without with times bytes on_sqlite
  heading "The cost to the source, as a multiple of its writes without capture"
  for workload in "${workloads[@]}"; do
    times=() on_sqlite=()
    for _ in $(seq "$runs"); do
      # The target server has wal_level = replica.
      url=$(database "$target_server" own)
      "${workload}_create" "$url"
      without=$(write_on "$url" "$workload" "$scale")
      url=$(database "$source_server" own)
      "${workload}_create" "$url"
      adit own <<<"SET MINE_DATABASE $url"$'\nPREPARE SCHEMA public'
      with=$(write_on "$url" "$workload" "$scale")
      times+=("$(calculate %.2f "${with% *} / ${without% *}")")
      bytes=$(calculate %.2f "${with#* } / ${without#* }")
      clear_servers

      without=$("${workload}_on_sqlite" "$work/without.db" "$scale" true)
      with=$("${workload}_on_sqlite" "$work/with.db" "$scale" prepare_sqlite with.db)
      on_sqlite+=("$(calculate %.2f "$with / $without")")
      clear_servers
    done
    show "$workload, PostgreSQL" "$(median "${times[@]}") times the time (${times[*]}), $bytes times the WAL"
    show "$workload, SQLite" "$(median "${on_sqlite[@]}") times the time (${on_sqlite[*]})"
  done
}
