# shellcheck shell=bash
# Throw-away PostgreSQL servers on loopback. Source common.sh first.

# postgres_program NAME: its path in ADIT_TEST_PG_BIN, or else in the newest server in Debian's place.
postgres_program() {
  local initdb
  initdb=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort --version-sort | tail -n 1)
  echo "${ADIT_TEST_PG_BIN:-${initdb%/*}}/$1"
}

# as_server_user FOLDER PROGRAM ARGUMENT...: PostgreSQL refuses to run as root, so root uses `nobody`.
as_server_user() {
  local folder=$1 program switch=()
  program=$(postgres_program "$2")
  ((EUID != 0)) || switch=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
  (cd "$folder" && "${switch[@]}" "$program" "${@:3}")
}

# start_server FOLDER SETTING...: creates and starts a cluster in a new folder, whose parent anyone may enter.
# Prints its URL, without a database.
start_server() {
  local folder=$1 port
  mkdir "$folder"
  ((EUID != 0)) || chown nobody "$folder"
  as_server_user "$folder" initdb --no-sync --username=postgres --auth=trust --encoding=UTF8 --locale=C data >/dev/null
  printf '%s\n' "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" "${@:2}" \
    >>"$folder/data/postgresql.conf"
  for port in $(shuf --input-range=20000-29999 --head-count=5); do
    if as_server_user "$folder" pg_ctl start --pgdata=data --log=log --options="-p $port" &>/dev/null; then
      echo "postgresql://postgres@127.0.0.1:$port"
      return
    fi
  done
  fail "PostgreSQL did not start: $(tail -n 5 "$folder/log")"
}

# stop_server FOLDER: does nothing if no server runs there.
stop_server() {
  [[ ! -e $1/data/postmaster.pid ]] || as_server_user "$1" pg_ctl stop --pgdata=data --mode=immediate --silent
}

# sql URL [STATEMENT]: runs the statement, or standard input, and prints bare values.
sql() {
  "$(postgres_program psql)" --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 \
    ${2:+"--command=$2"} "$1"
}

# count_rows URL QUERY: how many rows there are in all the tables that the query names.
count_rows() {
  sql "$1" <<SQL
SELECT 'SELECT ' || coalesce(string_agg('(SELECT count(*) FROM ' || name || ')', ' + '), '0') FROM ($2) tables (name)
\gexec
SQL
}
