#!/bin/bash
# Usage: bundle.sh TARBALL OPENBLAS BUILD FILE...
# Packs the FILEs below BUILD with OpenBLAS, the libraries that Shunt opens, and all that any of them needs. Each
# binary finds those through its own place, so the tree needs no variable and shadows no library of a program's.
set -euo pipefail
umask 022

most_bytes=50000000
# Every system has its own of these, and they must match its loader.
system_libraries='^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s)\.so\..*)$'
# No binary lists these.
opened_libraries=(libhwloc.so.15 libunwind.so.8)

tarball=$1 openblas=$2 build=$3
shift 3
package_tools=$(dirname "$0")/../package
name=$(basename "$tarball" .tar.gz)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
bundled=$root/lib/shunt/bundled
notices=$root/share/shunt/licenses

fail() {
  echo "bundle: $*" >&2
  exit 1
}

is_elf() { [[ ! -L $1 ]] && cmp -s -n 4 "$1" <(printf '\177ELF'); }

# add_library PATH NAME
add_library() {
  [[ ! -e $bundled/$2 ]] || return 0
  is_elf "$(realpath -m "$1")" || fail "$1 is missing, or not a library"
  install -m 644 "$1" "$bundled/$2"
  "$package_tools/notice.sh" "$notices" "$1" "$2"
  add_needs "$1" "$bundled/$2"
}

# add_needs ORIGINAL COPY. The drop-ins need only each other.
add_needs() {
  local need path needs_any=false
  for need in $(patchelf --print-needed "$1"); do
    [[ ! $need =~ $system_libraries && ! -e $root/lib/shunt/$need ]] || continue
    path=$(ldd "$1" | sed -n "s|^\s*$need => \(/.*\) (0x.*|\1|p")
    [[ -n $path ]] || fail "$1 needs $need, which was not found"
    add_library "$path" "$need"
    needs_any=true
  done
  if $needs_any; then point_to_bundled "$2"; fi
}

point_to_bundled() {
  patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to "$(dirname "$1")" "$bundled")" "$1"
}

# For a library that is opened among the program's own: what it brings must not take a name that they may want.
rename_needs_of() {
  local need
  for need in $(patchelf --print-needed "$bundled/$1"); do
    [[ -e $bundled/$need ]] || continue
    patchelf --set-soname "libshunt-${need#lib}" --output "$bundled/libshunt-${need#lib}" "$bundled/$need"
    patchelf --replace-needed "$need" "libshunt-${need#lib}" "$bundled/$1"
  done
}

command -v patchelf >/dev/null || fail "patchelf is not installed"
mkdir -p "$bundled" "$notices"
"$package_tools/stage.sh" "$root" "$notices" "$build" "$@"
install -m 644 "$(dirname "$0")/../../LICENSE" "$notices/shunt.txt"
for file in "$@"; do
  if is_elf "$build/$file"; then add_needs "$build/$file" "$root/$file"; fi
done
add_library "$openblas" libopenblas.so.0
for library in "${opened_libraries[@]}"; do add_library "$(g++ -print-file-name="$library")" "$library"; done
point_to_bundled "$root/lib/shunt/private/engine.so"
rename_needs_of libunwind.so.8

glibc=$(find "$root" -type f -exec objdump -p {} + 2>/dev/null | grep -o 'GLIBC_[0-9.]*[0-9]' | sort -V | tail -n 1) || true
tar -C "$stage" --owner=0 --group=0 --sort=name -czf "$stage/tarball" "$name"
bytes=$(stat -c %s "$stage/tarball")
((bytes < most_bytes)) || fail "it would have $((bytes / 1000000)) MB, and the limit is $((most_bytes / 1000000)) MB"
mv "$stage/tarball" "$tarball"
echo "  the bundle has $((bytes / 1000000)) MB, and needs glibc ${glibc#GLIBC_} or later"
