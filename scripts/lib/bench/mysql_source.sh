# shellcheck shell=bash disable=SC2154
# MariaDB as a source: the bulk workload is written once, and then mine and mariadb-binlog each read that log.

measure_mysql_source() {
  local server run changes file mine=() peer=()
  changes=$(bulk_changes "$percent")
  heading "MariaDB as a source, bulk: $changes changes"
  install_packages mariadb-client sqlite3
  server=$(start_mariadb "$work/mariadb_source" --log-bin=binlog --server-id=1 --binlog-format=ROW \
    --binlog-row-metadata=FULL --innodb-buffer-pool-size=1G)
  mariadb_sql "$server" "CREATE DATABASE bulk; USE bulk; ${create_sales/timestamptz/datetime(6)}"
  for run in $(seq "$runs"); do
    adit "binlog_$run" <<DDC
SET MINE_DATABASE $server/bulk
SET APPLY_DATABASE sqlite:binlog_$run.db
PREPARE SCHEMA bulk
SYNC
DDC
  done
  file=$(mariadb_sql "$server" 'FLUSH BINARY LOGS; SHOW MASTER STATUS' | cut --fields=1)
  mariadb_bulk_steps | mariadb_sql "$server/bulk"

  for run in $(seq "$runs"); do
    sync --file-system "$work"
    peer+=("$(microseconds print_binlog "$file")")
    mine+=("$(microseconds adit "binlog_$run" SYNC MINE)")
  done
  adit binlog_1 SYNC
  expect_rows Adit "$(sqlite3 "$work/binlog_1.db" 'SELECT count(*) FROM bulk_sales')" "$changes"
  show "mariadb-binlog --verbose" "$((changes * 1000 / $(median "${peer[@]}"))) thousand a second"
  show "Adit's mine" "$((changes * 1000 / $(median "${mine[@]}"))) thousand a second"
  verdict m "Mine against mariadb-binlog --verbose" "$(median "${peer[@]}") / $(median "${mine[@]}")" '>=' 2 times
  stop_mariadb "$work/mariadb_source"
}

# print_binlog FILE: that file and those after it. Unlike mine, it reads them from the disk, and keeps nothing.
print_binlog() {
  local file files=()
  for file in "$work"/mariadb_source/data/binlog.[0-9]*; do
    [[ ${file##*/} < $1 ]] || files+=("$file")
  done
  mariadb-binlog --no-defaults --verbose --base64-output=decode-rows "${files[@]}" >/dev/null
}

# The statements of the bulk workload, a transaction each.
mariadb_bulk_steps() {
  local batch
  for ((batch = 0; batch < 6 * percent; batch++)); do
    echo "INSERT INTO sales SELECT seq, seq % 5000, seq % 90001, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL seq * 1.25 SECOND,
      ELT(seq % 4 + 1, 'web', 'shop', 'phone', 'partner'), seq % 20 + 1, seq % 100000 / 100, seq % 40 / 100, false, MD5(seq)
      FROM seq_$((batch * 1000 + 1))_to_$((batch * 1000 + 1000));"
  done
  for ((batch = 0; batch < 3 * percent; batch++)); do
    echo "UPDATE sales SET quantity = quantity + 1, paid = true WHERE id BETWEEN $batch * 1000 + 1 AND $batch * 1000 + 1000;"
  done
  for ((batch = 5 * percent; batch < 6 * percent; batch++)); do
    echo "DELETE FROM sales WHERE id BETWEEN $batch * 1000 + 1 AND $batch * 1000 + 1000;"
  done
}
