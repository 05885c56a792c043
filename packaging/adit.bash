# shellcheck shell=bash
# Bash completion for adit. Every word comes from the program: options from --help, and the rest from the
# parsers of its commands, as at its own prompt.

_adit() {
  local program=$1 current=$2 previous=$3 index ddc_file=adit.ddc words=()
  for ((index = 1; index < COMP_CWORD; index++)); do
    case ${COMP_WORDS[index]} in
      --ddcfile)
        [[ ${COMP_WORDS[index + 1]} != = ]] || ((index++))
        ddc_file=${COMP_WORDS[++index]}
        ;;
      --*) ;;
      *) words+=("${COMP_WORDS[index]}") ;;
    esac
  done

  if [[ $previous == --ddcfile || $previous == = && ${#words[@]} == 0 ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X '!*.ddc' -- "$current")
  elif [[ $current == -* && ${#words[@]} == 0 ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$("$program" --help | grep -o -e '--[a-z][a-z-]*' | sort -u)" -- "$current")
  else
    # In the environment, since the line may hold a password, and arguments are there for all to see.
    mapfile -t COMPREPLY < <(ADIT_LINE="${words[*]} $current" "$program" --ddcfile "${ddc_file/#\~/$HOME}" --complete 2>/dev/null)
    # A table's name is the source's to choose, and must reach adit as one word that the shell leaves alone.
    for index in "${!COMPREPLY[@]}"; do printf -v "COMPREPLY[index]" %q "${COMPREPLY[index]}"; done
    [[ ${COMPREPLY[0]:-} != *[./] ]] || compopt -o nospace 2>/dev/null
  fi
  return 0
}

complete -F _adit adit
