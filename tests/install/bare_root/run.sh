#!/bin/bash
# Usage: run.sh BUILD VERSION PART...
# Runs each PART of inside.sh in a new, minimal Debian 12 root below TMPDIR. Its packages come from MIRROR, by
# default the Debian archive that this machine's apt uses. The root is kept as BUILD/bare-root.tar for the next run.
set -euo pipefail

suite=bookworm
build=$1 version=$2 parts=("${@:3}")
here=$(realpath "$(dirname "$0")")
image=$build/bare-root.tar

fail() {
  echo "test-install: $*" >&2
  exit 1
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

make_image() {
  # shellcheck disable=SC2016
  local mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
  [[ -n $mirror ]] || fail "apt knows no Debian archive: run apt-get update, or name one in MIRROR"
  echo "Making a bare root from $mirror"
  as_root unshare --mount /usr/sbin/debootstrap --variant=minbase "$suite" "$root" "$mirror" >"$scratch/log" 2>&1 ||
    fail "debootstrap failed: $(tail -n 5 "$scratch/log")"
  mkdir -p "$build"
  as_root tar -C "$root" --exclude='*.deb' -cf - . >"$image.new"
  mv "$image.new" "$image"
}

# It reaches the archive as this machine does.
unpack_root() {
  as_root rm -rf --one-file-system "$root"
  as_root mkdir "$root"
  as_root tar -C "$root" -xpf "$image"
  as_root cp -L /etc/resolv.conf /etc/hosts "$root/etc"
  apt-config dump Acquire::http Acquire::Check-Date Acquire::Check-Valid-Until |
    as_root tee "$root/etc/apt/apt.conf.d/archive" >/dev/null
}

hand_over() {
  rm -rf "$scratch/given"
  mkdir "$scratch/given"
  cp "$here/inside.sh" "$scratch/given"
  case $1 in
    package) cp "$build/shunt_${version}_"*.deb "$scratch/given" ;;
    bundle) cp "$build/shunt-$version.tar.gz" "$scratch/given" ;;
    clone) git clone --quiet --bare --no-hardlinks "$here/../../.." "$scratch/given/shunt.git" ;;
  esac
  chmod -R a+rX "$scratch/given"
  as_root cp -RT "$scratch/given" "$root/srv"
}

# The mounts and the processes end with their namespaces, however the part ends.
run_inside() {
  as_root unshare --mount --pid --kill-child --root "$root" --mount-proc \
    /usr/bin/env -i HOME=/root PATH=/usr/sbin:/usr/bin /bin/bash -c \
    'mount -t sysfs -o ro sysfs /sys && mount -t devpts -o newinstance devpts /dev/pts && exec /srv/inside.sh "$@"' - "$1"
}

for part in "${parts[@]}"; do
  [[ $part =~ ^(package|bundle|clone)$ ]] || fail "PARTS accepts package, bundle and clone, not $part"
done
((${#parts[@]} > 0)) || fail "PARTS is empty"
as_root true || fail "a bare root needs root or sudo"

scratch=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
root=$scratch/root
trap 'as_root rm -rf --one-file-system "$scratch"' EXIT

[[ -f $image ]] || make_image
failed=()
for part in "${parts[@]}"; do
  echo "== $part"
  unpack_root
  hand_over "$part"
  run_inside "$part" || failed+=("$part")
done
((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
echo "passed: ${parts[*]}"
