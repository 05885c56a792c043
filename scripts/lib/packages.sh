# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that Adit needs, and how the scripts get them. Source common.sh first.

build_packages=(
  g++ cmake ninja-build pkg-config
  libpq-dev libpqxx-dev libsoci-dev libboost-dev libsqlite3-dev sqlite3
  libmariadb-dev libmariadb-dev-compat unixodbc-dev libisal-dev liblz4-dev
  libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev libutfcpp-dev libedit-dev
  libcpp-httplib-dev prometheus-cpp-dev libssl-dev libzstd-dev zlib1g-dev libsodium-dev libnats-dev librdkafka-dev
)
test_packages=(
  doctest-dev librapidcheck-dev iproute2 rsync nats-server kcat openssl chromium chromium-driver
  mariadb-server-core mariadb-client-core odbc-postgresql libsqliteodbc
)
lint_packages=(clang-format clang-tidy shellcheck nodejs node-typescript eslint)
packaging_packages=(dpkg-dev file)
package_check_packages=(man-db systemd)
fuzz_packages=(clang libclang-rt-14-dev)
server_packages=(postgresql-15)
[[ -z ${ADIT_TEST_PG_BIN:-} ]] || server_packages=()

# missing_packages PACKAGE...: prints those that are not installed, one a line.
missing_packages() {
  local package
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      echo "$package"
  done
}

# install_packages PACKAGE...: installs those that are missing, and says so first.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Assuming that it has the equivalents of: $*"
    return
  fi
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "packages are missing; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  heading "Installing with apt-get: ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

# Builds build/adit alone. The tests stay configured if their packages are there.
build_program() {
  install_packages "${build_packages[@]}"
  heading "Building build/adit"
  if [[ -z $(missing_packages "${test_packages[@]}") ]]; then configure ON; else configure OFF; fi
  build adit
}
