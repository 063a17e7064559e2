#!/bin/bash
# Usage: inside.sh package|bundle|clone
# Installs Shunt from /srv as a user would, and does its main job. It changes the system, so only run.sh starts it.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

fail() {
  echo "FAILED  $*" >&2
  exit 1
}

# Leaves the command's stdout in `out` and its stderr in `err`.
try() {
  "$@" >out 2>err </dev/null || fail "$* (exit status $?)"$'\n'"$(tail -n 30 out err)"
}

# has FILE PATTERN
has() { grep -qE -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(head -c 3000 "$1")"; }

add_packages() { try apt-get install --yes --no-install-recommends "$@"; }

# A Paley graph of prime order q has the Lovasz number sqrt(q): 10.04987562 for 101.
write_problem() {
  awk -v q=101 'BEGIN {
    for (i = 1; i < q; ++i) is_square[i * i % q] = 1
    print q; print q * (q - 1) / 4
    for (i = 1; i <= q; ++i) for (j = i + 1; j <= q; ++j) if (is_square[j - i]) print i, j
  }' >graph
  try csdp-graphtoprob graph theta.dat-s
}

# solve COMMAND...: csdp, behind the command, must get the right value, and Shunt must have no complaint.
solve() {
  rm -f run.json
  try "$@" csdp theta.dat-s
  has out '^Primal objective value: 1\.004987[56]e\+01'
  [[ ! -s err ]] || fail "$* csdp complained: $(cat err)"
}

has_plans() { has run.json "\"routine\":\"$1\".*\"backend\":\"(native|xsmm|openblas|blis)\""; }

# do_main_job PREFIX
do_main_job() {
  local shunt=$1/bin/shunt
  write_problem
  solve "$shunt" run --report run.json --
  has_plans '(dgemm|dpotrf)'
  echo "ok      shunt run"
  try "$shunt" report run.json
  has out 'dpotrf'
  has out 'sdp[.a-z0-9]*\+0x'
  try "$shunt" report --html run.html run.json
  has run.html 'dpotrf'
  echo "ok      shunt report with call sites, and --html"
  try "$shunt" doctor csdp
  has out '^Intercepted +yes'
  has out '^Call sites +yes'
  has out '^Task arenas +yes'
  echo "ok      shunt doctor"
  solve env LD_LIBRARY_PATH="$1/lib/shunt" SHUNT_REPORT=run.json
  has_plans '(dgemm|dpotrf)'
  echo "ok      the drop-in"
}

# check_module PREFIX INIT_SCRIPT
check_module() {
  mkdir -p site/shunt
  ln -sf "$1/share/shunt/modulefiles/shunt" site/shunt/1.0
  # shellcheck disable=SC2016
  try bash -c 'source "$0"; module use "$PWD/site"; module load shunt; command -v shunt; shunt --version
               module unload shunt; hash -r; command -v shunt || echo unloaded' "$2"
  has out "^$1/bin/shunt$"
  has out '^shunt [0-9]'
  has out '^unloaded$'
  echo "ok      the module file, by $2"
}

selected() { realpath -e "/usr/lib/$triplet/$1"; }
choose() { try update-alternatives --set "$1-$triplet" "/usr/lib/shunt/$1"; }

# runs_on_selection ROUTINE: the routine is one that a selected library has.
runs_on_selection() {
  ldconfig
  solve env SHUNT_REPORT=run.json SHUNT_POLICY=static
  has_plans "$1"
  solve shunt run --report run.json --policy static --
  has_plans "$1"
  try env SHUNT_REPORT=run.json SHUNT_POLICY=static python3 -c '
import numpy as np
a = np.random.default_rng(1).random((300, 300))
s = a @ a.T.copy() + np.eye(300)
l = np.linalg.cholesky(s)
assert np.allclose(np.einsum("ik,jk", l, l), s)
assert np.allclose(np.linalg.eigvals(a).sum(), a.trace())'
  has run.json "\"routine\":\"$1\""
  try shunt doctor csdp
}

check_alternatives() {
  choose libblas.so.3
  runs_on_selection dgemm
  choose liblapack.so.3
  runs_on_selection dpotrf
  try update-alternatives --auto "libblas.so.3-$triplet"
  runs_on_selection dpotrf
  try update-alternatives --auto "liblapack.so.3-$triplet"
  echo "ok      either alternative and both, over $(selected libblas.so.3)"
}

check_removal() {
  choose libblas.so.3
  choose liblapack.so.3
  add_packages --reinstall /srv/shunt_*.deb
  [[ $(selected libblas.so.3) == /usr/lib/shunt/* && $(selected liblapack.so.3) == /usr/lib/shunt/* ]] ||
    fail "reinstalling lost the selection"
  echo "ok      reinstalling keeps the selection"
  try apt-get remove --yes shunt
  solve env SHUNT_REPORT=run.json
  try dpkg --purge shunt
  { find /usr /etc /var/lib/dpkg -iname '*shunt*' -o -lname '*shunt*' && ldconfig -p &&
    cat /var/lib/dpkg/alternatives/*; } >left
  if grep -i shunt left; then fail "removal left these"; fi
  echo "ok      removal while selected"
}

from_package() {
  triplet=$(uname -m)-linux-gnu
  try apt-get install --yes /srv/shunt_*.deb
  [[ $(selected libblas.so.3) != /usr/lib/shunt/* && $(selected liblapack.so.3) != /usr/lib/shunt/* ]] ||
    fail "installing selected Shunt"
  add_packages coinor-csdp
  do_main_job /usr
  add_packages python3-numpy
  check_alternatives
  add_packages libblas3 liblapack3
  try apt-get purge --yes 'libopenblas0-*'
  check_alternatives
  try apt-get purge --yes 'libblis4-*'
  check_alternatives
  try update-alternatives --auto "libblas.so.3-$triplet"
  check_removal
}

# Only the program is installed, so the system's BLAS is Netlib's.
from_bundle() {
  add_packages coinor-csdp
  useradd --create-home user
  try runuser -u user -- mkdir '/home/user/my tools'
  try runuser -u user -- tar -C '/home/user/my tools' -xf /srv/shunt-*.tar.gz
  runuser -u user -- "$0" unpacked_bundle
  add_packages environment-modules
  check_module '/home/user/my tools'/shunt-* /etc/profile.d/modules.sh
  add_packages lmod
  check_module '/home/user/my tools'/shunt-* /etc/profile.d/lmod.sh
}

from_unpacked_bundle() {
  do_main_job ~/'my tools'/shunt-*
  solve ~/'my tools'/shunt-*/bin/shunt run --report run.json --policy openblas --
  has run.json '"backend":"openblas"'
  echo "ok      the bundled OpenBLAS"
}

# The commands of the README, and then the checkout goes.
from_clone() {
  add_packages git make
  try git clone file:///srv/shunt.git shunt
  try make -C shunt demo
  has out '^Objective value: .* in all 6 runs'
  tail -n 3 out
  echo "ok      make demo"
  try make -C shunt install PREFIX=~/.local
  rm -rf shunt
  do_main_job ~/.local
}

[[ $0 == /srv/inside.sh ]] || fail "this is for a bare root: use make test-install"
cd "$(mktemp -d)"
((EUID != 0)) || try apt-get update
"from_$1"
