# shellcheck shell=bash disable=SC2154
# What capture costs the source: its own writes, with mine stopped so that it takes no core from them; and the
# reading of a backlog, which for the WAL engine includes advancing the slot.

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

# The processor time, in hundredths of a second, of the source server's processes that have ended.
source_time() {
  sleep 0.3
  awk '{ print $16 + $17 }' "/proc/$(head -n 1 "$work/source/data/postmaster.pid")/stat"
}

measure_reading() {
  local workload url way before time files
  local -A spent
  heading "The cost to the source of reading a backlog"
  for workload in "${workloads[@]}"; do
    url=$(database "$source_server" own)
    "${workload}_create" "$url"
    for way in wal streamed batches; do
      adit "$way" <<<"SET MINE_DATABASE $url"$'\nSET LOG_LEVEL DEBUG\nPREPARE SCHEMA public'
    done
    adit streamed SET BACKLOG_BATCH_SIZE 0KB
    adit wal <<<$'SYNC\nSET MINE_ENGINE WAL'
    "${workload}_write" "$url" "$percent"
    settle
    for way in wal streamed batches; do
      sql "$url" 'SELECT pg_stat_reset()' >/dev/null
      before=$(source_time)
      time=$(microseconds adit "$way" SYNC)
      spent[$way]=$(calculate %.2f "($(source_time) - $before) / 100")
      show "$workload, $way" "$(calculate '%.1f s' "$time / 1e6"), ${spent[$way]} s of the source's processor"
    done
    expect_decoded wal "$("${workload}_changes" "$percent")"
    verdict cw "WAL engine: the source's time against streaming, $workload" "${spent[wal]} / ${spent[streamed]}" '<=' 0.2 times
    files=$(sql "$url" "SELECT temp_bytes >> 20 FROM pg_stat_database WHERE datname = 'own'")
    # Each line has where a batch ends, and where its decoding began.
    show "$workload, the batches" "$(grep -oP 'reading a batch up to SCN \K.*' "$work/batches.adit/log/mine.log" | awk '
      NR == 1 { first = $4 } { decoded += $1 - $4; size = $1 - first }
      END { if (NR) printf "%d decoded %d MB of log %.2f times, ", NR, size / 2^20, decoded / size }'
    )$files MB in temporary files"
    clear_servers
  done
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
