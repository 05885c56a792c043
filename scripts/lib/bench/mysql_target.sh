# shellcheck shell=bash disable=SC2154
# MariaDB as a target: apply of the bulk workload, beside LOAD DATA of the same stage rows into the same table.

measure_mysql_target() {
  local server source run changes apply=() peer=()
  changes=$(bulk_changes "$percent")
  heading "MariaDB as a target, bulk: $changes changes"
  install_packages mariadb-server
  server=$(start_mariadb "$work/mariadb_target" --innodb-buffer-pool-size=2G --innodb-log-file-size=1G)
  source=$(database "$source_server" for_mariadb)
  bulk_create "$source"
  for run in $(seq "$runs"); do
    mariadb_sql "$server" "CREATE DATABASE stage_$run"
    adit "mariadb_$run" <<DDC
SET MINE_DATABASE $source
SET APPLY_DATABASE $server/stage_$run
PREPARE SCHEMA public RENAME TO stage_$run
SYNC
DDC
  done
  bulk_write "$source" "$percent"

  for run in $(seq "$runs"); do
    adit "mariadb_$run" SYNC MINE
    settle
    apply+=("$(microseconds adit "mariadb_$run" SYNC APPLY)")
    expect_rows Adit "$(mariadb_sql "$server/stage_$run" 'SELECT count(*) FROM sales')" "$changes"
    mariadb_sql "$server/stage_$run" "SELECT * FROM sales INTO OUTFILE '$work/stage_$run.copy'; TRUNCATE sales"
    settle
    peer+=("$(microseconds mariadb_sql "$server/stage_$run" "LOAD DATA INFILE '$work/stage_$run.copy' INTO TABLE sales")")
    expect_rows "LOAD DATA" "$(mariadb_sql "$server/stage_$run" 'SELECT count(*) FROM sales')" "$changes"
    mariadb_sql "$server" "DROP DATABASE stage_$run"
  done
  show "LOAD DATA" "$((changes * 1000 / $(median "${peer[@]}"))) thousand a second"
  show "Adit's apply" "$((changes * 1000 / $(median "${apply[@]}"))) thousand a second"
  verdict m "Apply against LOAD DATA" "$(median "${peer[@]}") / $(median "${apply[@]}")" '>=' 0.7 times
  stop_mariadb "$work/mariadb_target"
  clear_servers
}
