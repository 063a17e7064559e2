#!/bin/bash
# Usage: install-packages.sh LIST...
# Installs what is missing of the lists in packages/. A line there holds a Debian package, then a command or
# a path pattern that shows it to be present, so that a machine without dpkg can be told what it lacks too.
# LIST-ARCH.txt, where there is one, adds to a list on machines of that architecture.
set -euo pipefail

is_present() {
  if [[ $1 == /* ]]; then compgen -G "$1"; else command -v "$1"; fi >/dev/null
}

folder=$(dirname "$0")/packages
files=()
for list in "$@"; do
  files+=("$folder/$list.txt")
  if [[ -f $folder/$list-$(uname -m).txt ]]; then files+=("$folder/$list-$(uname -m).txt"); fi
done

packages=()
details=()
for file in "${files[@]}"; do
  while read -r package evidence; do
    if [[ -z $package || $package == '#'* ]] || is_present "$evidence"; then continue; fi
    packages+=("$package")
    details+=("  $package (no $evidence)")
  done <"$file"
done
((${#packages[@]} > 0)) || exit 0

give_up() {
  printf '%s\n' "These Debian packages are missing, and $1:" "${details[@]}" "$2" >&2
  exit 1
}

by_hand="As root, run: apt-get update && apt-get install ${packages[*]}"
command -v apt-get >/dev/null ||
  give_up "there is no apt-get" "Install their equivalents. 'make', 'make run-demo' and 'make run-tests' skip this check."

apt_get=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
if (($(id -u) != 0)); then
  sudo true 2>/dev/null || give_up "installing them needs root or sudo" "$by_hand"
  apt_get=(sudo "${apt_get[@]}")
fi

echo "Installing ${packages[*]}"
# One unreachable source fails the update, though the packages may come from another.
"${apt_get[@]}" update || echo "apt-get update failed; trying the package lists at hand" >&2
"${apt_get[@]}" install --yes --no-install-recommends "${packages[@]}" >/dev/null ||
  give_up "apt-get could not install them" "$by_hand"
