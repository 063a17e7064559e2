#!/bin/bash
# Usage: tidy.sh SCRATCH HEADER SOURCE... -- FLAG...
# Runs clang-tidy on the sources, with HEADER precompiled. Most of its time goes on headers, so it reads a group of
# sources as one text. If that has a finding, or two of them use one name, each is judged alone.
# Version 22 passes over system headers, and so takes a third of the time of Debian's default one.
set -euo pipefail

scratch=$1 header=$2
shift 2

# A group is the cases of one test binary, the plugin, or else a folder. Fixtures are whole programs.
declare -A groups=()
while [[ $1 != -- ]]; do
  case $1 in
    */fixtures/*) group=$1 ;;
    tests/*_test.cpp) group=$(cut -d / -f 1,2 <<<"$1")/cases.cpp ;;
    tools/plugin/*) group=tools/plugin/sources.cpp ;;
    *) group=${1%/*}/sources.cpp ;;
  esac
  groups[$group]+="$1 "
  shift
done
shift
flags=("$@")
((${#groups[*]} > 0)) || exit 0

tidy() { clang-tidy-22 --quiet "$1" -- "${flags[@]}" -include-pch "$scratch/header.pch"; }

# The texts are joined, not included, since the analyser and some checks look only at the main file.
tidy_group() {
  local text=$scratch/$1 sources source status=0
  read -ra sources <<<"${groups[$1]}"
  if ((${#sources[@]} > 1)); then
    mkdir -p "${text%/*}"
    cat "${sources[@]}" >"$text"
    tidy "$text" >"$text.log" 2>&1 && return
    echo "  checking the files of ${1%/*} one by one, because of $text.log"
  fi
  for source in "${sources[@]}"; do tidy "$source" || status=1; done
  return "$status"
}

rm -rf "$scratch"
mkdir -p "$scratch"
find .clang-tidy shim policy backends tools tests -name .clang-tidy -exec cp --parents -t "$scratch" {} +
clang++-22 "${flags[@]}" -fpch-instantiate-templates -x c++-header "$header" -o "$scratch/header.pch"

# Two at a time, since one clang-tidy can take a gigabyte.
for group in "${!groups[@]}"; do
  (($(jobs -rp | wc -l) < 2)) || wait -n
  { tidy_group "$group" || touch "$scratch/failed"; } &
done
wait
[[ ! -e $scratch/failed ]]
