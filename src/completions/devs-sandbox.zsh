#compdef devs-sandbox
_devs-sandbox() {
  local -a found
  found=(${(f)"$($words[1] completion --words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  case $found[1] in
    :files) _files ;;
    :programs) _command_names -e ;;
    *) found=(${found/$'\t'/:}); _describe devs-sandbox found ;;
  esac
}
if [[ $funcstack[1] == _devs-sandbox ]]; then _devs-sandbox "$@"; else compdef _devs-sandbox devs-sandbox; fi
