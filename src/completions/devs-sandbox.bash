# shellcheck shell=bash
_devs_sandbox() {
  local word=${COMP_WORDS[COMP_CWORD]} found
  found=$("${COMP_WORDS[0]}" completion --words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  case $found in
    :files) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -f -- "$word") ;;
    :programs) mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
    ?*) mapfile -t COMPREPLY < <(cut -f1 <<<"$found") ;;
  esac
}
complete -F _devs_sandbox devs-sandbox
