#compdef shunt
# Completion of `shunt` for zsh. The script for bash, in the same tree, says what belongs at the cursor.
local script=${functions_source[_shunt]:A:h:h:h}/bash-completion/completions/shunt
local -a expected
expected=(${(f)"$(bash -c 'source "$0" && _shunt_expected "$@"' $script "${(@)words[1,CURRENT-1]}" "$PREFIX")"})

case $expected[1] in
  words) compadd -- $expected[2,-1] ;;
  program*)
    local -i skipped=${expected[1]#* }
    shift $skipped words
    ((CURRENT -= skipped))
    _normal
    ;;
  files)
    compset -P '--[^=]#='
    _files
    ;;
  *) return 1 ;;
esac
