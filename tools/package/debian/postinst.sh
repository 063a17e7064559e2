#!/bin/sh
set -e

# The priority is below that of Netlib's libraries, which is 10, so Shunt is used only where it is selected.
for library in libblas.so.3 liblapack.so.3; do
  update-alternatives --install "/usr/lib/@TRIPLET@/$library" "$library-@TRIPLET@" "/usr/lib/shunt/$library" 5
done
