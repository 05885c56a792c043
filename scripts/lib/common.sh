# shellcheck shell=bash
# What every script needs. Sourcing it turns on strict mode and moves to the top of the source tree.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

heading() {
  printf '\n== %s\n' "$*"
}

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# as_root COMMAND ...
as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# answer_help ARGUMENT...: on --help, prints the comment at the top of the calling script, and exits.
answer_help() {
  [[ ${1:-} == --help || ${1:-} == -h ]] || return 0
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"
  exit 0
}

# configure {ON | OFF}: sets up build/, with or without the tests.
configure() {
  cmake --preset release -DADIT_BUILD_TESTS="$1" --log-level=WARNING >/dev/null
}

# test_with PRESET [CTEST OPTION ...]: builds everything in that preset's own folder, and runs the tests.
test_with() {
  cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build --preset "$1" --parallel "$(nproc)"
  run_tests "$@"
}

# run_tests PRESET [CTEST OPTION ...]. Tests spend some of their time waiting, so there is one more than cores.
run_tests() {
  ctest --preset "$1" --parallel $(($(nproc) + 1)) --no-tests=error "${@:2}"
}

# build [TARGET]. One compiler a core: Ninja's default is two more, which only costs memory.
build() {
  cmake --build --preset release --parallel "$(nproc)" --target "${1:-all}"
}
