#!/bin/bash
# Usage: deb.sh VERSION BUILD FILE...
# Packs the FILEs below BUILD as BUILD/shunt_VERSION_ARCHITECTURE.deb. DEBFULLNAME and DEBEMAIL name its maintainer.
set -euo pipefail
umask 022

version=$1 build=$2
shift 2
here=$(realpath "$(dirname "$0")")
architecture=$(dpkg --print-architecture)
triplet=$(dpkg-architecture --query DEB_HOST_MULTIARCH)
package=$build/shunt_${version}_$architecture.deb
maintainer="${DEBFULLNAME:-The Shunt authors}${DEBEMAIL:+ <$DEBEMAIL>}"
[[ ${DEBEMAIL:-} != *'<'* ]] || maintainer=$DEBEMAIL

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
# dpkg-shlibdeps expects the layout of a source package.
root=$stage/debian/shunt
doc=$root/usr/share/doc/shunt

lay_out_as_debian_does() {
  local link
  find "$root" -type f -executable -exec strip --strip-unneeded -R .comment {} +
  find "$root" -type f -name '*.so*' -exec chmod 644 {} +
  mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
  for link in "$root"/usr/share/man/man1/shunt-*.1; do ln -s shunt.1.gz "$link.gz" && rm "$link"; done
  gzip -9n "$root/usr/share/man/man1/shunt.1"
  cat "$here/../../LICENSE" - >"$doc/copyright" <<<$'\nThe licences of the libraries that are compiled in are in licenses/.'
  install -D -m 644 "$here/debian/lintian-overrides" "$root/usr/share/lintian/overrides/shunt"
}

linked_packages() {
  echo 'Source: shunt' >"$stage/debian/control"
  # The plugin takes LLVM from the compiler that loads it, so unknown symbols are no fault.
  (cd "$stage" && find debian/shunt/usr -type f \( -executable -o -name '*.so*' \) \
    -exec dpkg-shlibdeps -O --warnings=0 -xshunt {} +) | sed 's/^shlibs:Depends=//'
}

write_control_files() {
  local script depends
  mkdir "$root/DEBIAN"
  for script in postinst prerm; do
    sed "s/@TRIPLET@/$triplet/g" "$here/debian/$script.sh" >"$root/DEBIAN/$script"
    chmod 755 "$root/DEBIAN/$script"
  done
  echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
  echo "libshunt 1 shunt (>= $version)" >"$root/DEBIAN/shlibs"
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  depends=$(linked_packages)
  {
    printf '%s\n' 'Package: shunt' "Version: $version" "Architecture: $architecture" "Maintainer: $maintainer" \
      "Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)"
    sed "s/@LINKED@/$depends/" "$here/debian/control"
  } >"$root/DEBIAN/control"
}

"$here/stage.sh" "$root/usr" "$doc/licenses" "$build" "$@"
lay_out_as_debian_does
write_control_files
dpkg-deb --root-owner-group --build "$root" "$stage/package.deb" >/dev/null
mv "$stage/package.deb" "$package"
echo "$package"
