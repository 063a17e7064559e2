#!/bin/bash
# Usage: notice.sh FOLDER FILE NAME
# Copies into FOLDER the licence of the Debian package that owns FILE, and notes where NAME is from.
set -euo pipefail

folder=$1 path=$(realpath "$2") name=$3
# Debian may know the file by either of its paths.
owner=$({ dpkg-query -S "$path" || dpkg-query -S "${path#/usr}"; } 2>/dev/null | cut -d: -f1) || true
if [[ -n $owner && -f /usr/share/doc/$owner/copyright ]]; then
  install -D -m 644 "/usr/share/doc/$owner/copyright" "$folder/$owner.txt"
  echo "$name is from $owner $(dpkg-query -W -f '${Version}\n' "$owner" | head -n 1)" >>"$folder/ORIGINS.txt"
else
  echo "no licence was found for $2; add it before you pass this on" >&2
fi
