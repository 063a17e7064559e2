#!/bin/bash
# Usage: PREFIX=... DESTDIR=... install.sh install|uninstall BUILD FILE...
# Copies the FILEs below BUILD to the prefix, or removes them from it. Folders that exist are left as they are.
set -euo pipefail
umask 022

action=$1 build=$2
shift 2

fail() {
  echo "make $action: $*" >&2
  exit 1
}

# Not every shell expands the tilde in `make PREFIX=~/x`.
with_home() {
  local first=${1%%/*} home
  case $first in
    '~') home=${HOME:-} ;;
    '~'*) home=$(getent passwd -- "${first#'~'}" | cut -d: -f6) || true ;;
    *) home=$first ;;
  esac
  [[ -n $home || $first != '~'* ]] || fail "there is no home folder for $first"
  printf %s "$home${1#"$first"}"
}

# A program that has the old file open keeps it, since a new one is renamed into its place. That happens only
# once all are written, so a full disk or a closed folder leaves the old version whole.
install_files() {
  local file
  trap 'for file in "${files[@]}"; do rm -f "$root/$file.new$$" 2>/dev/null || true; done' EXIT
  for file in "${files[@]}"; do
    [[ ! -d $root/$file ]] || fail "$root/$file is a folder; nothing was replaced"
    { mkdir -p "$root/${file%/*}" && copy "$build/$file" "$root/$file.new$$"; } ||
      fail "nothing was replaced. For a folder that is not yours, use sudo, or give PREFIX=~/.local"
  done
  for file in "${files[@]}"; do mv -fT "$root/$file.new$$" "$root/$file"; done
  trap - EXIT
  # An earlier build may have had parts that this one lacks, and they would not fit the new engine.
  for file in "$root/$private"/*; do
    [[ " ${files[*]} " == *" $private/${file##*/} "* ]] || rm -f "$file"
  done
  echo "Shunt is installed in $root"
}

copy() {
  if [[ -L $1 ]]; then
    cp -P "$1" "$2"
  else
    install -m "$([[ -x $1 ]] && echo 755 || echo 644)" "$1" "$2"
  fi
}

uninstall_files() {
  local folder
  [[ -e $root/bin/shunt || -d $root/$private ]] ||
    fail "there is no Shunt in $root: give the PREFIX and DESTDIR that it was installed with"
  rm -f "${files[@]/#/"$root"/}" "$root/$private"/*
  for folder in "$private" lib/shunt lib/cmake/Shunt share/shunt/{modulefiles,programs} share/shunt; do
    [[ ! -d $root/$folder || -L $root/$folder ]] || rmdir --ignore-fail-on-non-empty "$root/$folder"
  done
  echo "Shunt is removed from $root"
}

files=("$@")
private=lib/shunt/private
prefix=$(with_home "${PREFIX:-}")
destination=$(with_home "${DESTDIR:-}")
[[ -n $destination$prefix ]] || fail "PREFIX is empty: name a folder, such as /usr/local"
root=$(realpath -ms -- "${destination:+$destination/}$prefix")
"${action}_files"
