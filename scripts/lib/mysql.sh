# shellcheck shell=bash
# Throw-away MariaDB servers on loopback. Source common.sh first.

# start_mariadb FOLDER OPTION...: creates and starts a server in a new folder. Prints its URL, without a database.
start_mariadb() {
  local folder=$1 port options
  mkdir "$folder"
  options=(--no-defaults --datadir="$folder/data" --user="$(id -un)")
  mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db &>"$folder/log" ||
    fail "MariaDB could not be set up: $(tail -n 5 "$folder/log")"
  for port in $(shuf --input-range=20000-29999 --head-count=5); do
    /usr/sbin/mariadbd "${options[@]}" --bind-address=127.0.0.1 --port="$port" --socket="$folder/socket" \
      --pid-file="$folder/pid" --character-set-server=utf8mb4 "${@:2}" &>>"$folder/log" &
    while kill -0 $! 2>/dev/null; do
      if mariadb --no-defaults --user=root --socket="$folder/socket" --execute='DO 1' &>/dev/null; then
        echo "mysql://root@127.0.0.1:$port"
        return
      fi
      sleep 0.1
    done
  done
  fail "MariaDB did not start: $(tail -n 5 "$folder/log")"
}

# stop_mariadb FOLDER: does nothing if no server runs there.
stop_mariadb() {
  [[ -e $1/pid ]] || return 0
  kill -KILL "$(cat "$1/pid")" 2>/dev/null || true
  rm "$1/pid"
}

# mariadb_sql URL [STATEMENT]: runs the statement, or standard input, and prints bare values.
mariadb_sql() {
  [[ $1 =~ :([0-9]+)/?(.*)$ ]] || fail "$1 is not the URL of a throw-away server"
  mariadb --no-defaults --user=root --host=127.0.0.1 --port="${BASH_REMATCH[1]}" --batch --skip-column-names \
    --local-infile ${2:+"--execute=$2"} ${BASH_REMATCH[2]:+"${BASH_REMATCH[2]}"}
}
