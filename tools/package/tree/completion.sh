# shellcheck shell=bash
# Completion of `shunt` for bash. It reads the commands and flags from `shunt ... --help`.

# Usage: _shunt_listed COMMAND...
# Prints a line for each command, step or flag in that help. A flag is followed by its kind of value, if any.
_shunt_listed() {
  "$@" --help 2>/dev/null </dev/null | awk '
    /^[^ ]/ { lists_commands = /^(Subcommands|.*[Cc]ommands|Steps):$/ }
    lists_commands && /^  [a-z]/ { print $1 }
    /^  -/ {
      sub(/^  /, ""); sub(/  .*/, "")
      value = $2 ~ /^[A-Z]+$/ ? " " $2 : ""
      for (i = split($1, names, ","); i > 0; --i) if (names[i] !~ /</) print names[i] value
    }'
}

# Usage: _shunt_expected SHUNT WORD... CURRENT
# Prints what belongs at CURRENT: "files", "nothing", "words" and then one a line, or "program" and the index of
# the word that names it. zsh's completion calls this too.
_shunt_expected() {
  local words=("$@") last=$(($# - 1)) named=() listed i word value shunt
  shunt=$(xargs printf %s <<<"${1/#\~\//$HOME/}" 2>/dev/null)
  listed=$(_shunt_listed "$shunt")
  for ((i = 1; i <= last; ++i)); do
    word=${words[i]}
    value=$(awk -v flag="${word%%=*}" '$1 == flag { print $2; exit }' <<<"$listed")
    if [[ -n $value && ($i -lt $last || $word == *=*) ]]; then
      [[ $word == *=* ]] || ((++i))
      ((i == last)) || continue
      if [[ $value =~ ^(N|X|TIME|NAMES)$ ]]; then echo nothing; else echo files; fi
    elif ((i == last)) && [[ $word == -* ]]; then
      echo words && awk '/^-/ { print $1 }' <<<"$listed"
    elif [[ ${named[0]:-} =~ ^(run|doctor)$ && ($word == -- || $word != -*) ]]; then
      [[ $word != -- ]] || ((++i))
      echo "program $i"
    elif [[ $word == -- ]]; then
      echo files
    elif ((i < last)); then
      if [[ $word != -* && $word != help ]] && grep -qxFe "$word" <<<"$listed"; then
        named+=("$word")
        listed=$(_shunt_listed "$shunt" "${named[@]}")
      fi
      continue
    elif grep -q '^[a-z]' <<<"$listed"; then
      echo words && grep '^[a-z]' <<<"$listed"
    else
      echo files
    fi
    return
  done
}

_shunt() {
  local words=() starts=() rest=${COMP_LINE:0:COMP_POINT} i piece expected
  # bash also breaks words at = and :, so pieces with no blank between them are joined again.
  for ((i = 0; i <= COMP_CWORD; ++i)); do
    piece=${COMP_WORDS[i]}
    if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then words+=('') starts+=("$i"); fi
    rest=${rest#"${rest%%[![:space:]]*}"}
    words[-1]+=${rest:0:${#piece}}
    rest=${rest:${#piece}}
  done

  mapfile -t expected < <(_shunt_expected "${words[@]}")
  COMPREPLY=()
  case ${expected[0]:-files} in
    words) mapfile -t COMPREPLY < <(printf '%s\n' "${expected[@]:1}" | awk -v start="${words[-1]}" 'start == "" || index($0, start) == 1') ;;
    program*) _shunt_program "${starts[${expected[0]#* }]}" ;;
    files) compopt -o default ;;
  esac
}

# With the package bash-completion, the program's arguments are completed as they would be without Shunt.
_shunt_program() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif (($1 == COMP_CWORD)); then
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
  else
    compopt -o default
  fi
}

complete -F _shunt shunt
