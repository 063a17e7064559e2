#!/bin/sh
set -e

# An upgrade keeps the administrator's choice.
if [ "$1" = remove ]; then
  for library in libblas.so.3 liblapack.so.3; do
    update-alternatives --remove "$library-@TRIPLET@" "/usr/lib/shunt/$library"
  done
fi
