#!/bin/bash
# Usage: stage.sh ROOT NOTICES BUILD FILE...
# Lays out in ROOT what the bundle and the package share: the FILEs below BUILD without their debugging
# information, the manual, and in NOTICES the licences of the libraries that are compiled into them.
set -euo pipefail
umask 022

root=$1 notices=$2
shift 2
here=$(dirname "$0")

DESTDIR='' PREFIX=$root "$here/install.sh" install "$@" >/dev/null
find "$root" -type f -executable -exec strip --strip-debug {} +

install -D -m 644 -t "$root/share/doc/shunt" "$here/../../README.md"
install -D -m 644 -t "$root/share/doc/shunt/docs" "$here"/../../docs/*.*

# The build's own lists say where each library's header is.
grep -hE '^(libcli11|nlohmann-json3|libfmt|libhwy|libeigen3|libxsmm)-dev ' "$here"/../setup/packages/build*.txt |
  while read -r package header; do
    if [[ -f $header ]]; then "$here/notice.sh" "$notices" "$header" "The ${package%-dev} that is compiled in"; fi
  done
