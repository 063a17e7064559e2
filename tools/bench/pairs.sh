#!/bin/bash
# Usage: pairs.sh rerun|report SHUNT_COMMAND PROGRAM [ARGUMENTS...]
# Times TURNS pairs of runs of a program, and prints the pair with the median ratio.
#   rerun:  with nothing stored, and with what that run left
#   report: without a report, and with one in JSON; they take turns to go first
set -euo pipefail
export LC_ALL=C

if (($# < 3)) || [[ $1 != rerun && $1 != report ]]; then
  echo "Usage: pairs.sh rerun|report SHUNT_COMMAND PROGRAM [ARGUMENTS...]" >&2
  exit 2
fi
kind=$1 shunt=$2
shift 2
program=("$@")
turns=${TURNS:-7}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# microseconds REPORT CACHE
microseconds() {
  local start=${EPOCHREALTIME/./}
  if ! "$shunt" run --report "$1" --cache "$2" -- "${program[@]}" >"$scratch/output" 2>&1; then
    cat "$scratch/output" >&2
    echo "pairs: this failed: ${program[*]}" >&2
    return 1
  fi
  echo $((${EPOCHREALTIME/./} - start))
}

for ((turn = 0; turn < turns; ++turn)); do
  if [[ $kind == rerun ]]; then
    without=$(microseconds '' "$scratch/cache-$turn")
    with=$(microseconds '' "$scratch/cache-$turn")
  else
    ((turn % 2 == 0)) || with=$(microseconds "$scratch/$turn.json" off)
    without=$(microseconds '' off)
    ((turn % 2 == 1)) || with=$(microseconds "$scratch/$turn.json" off)
  fi
  echo "$without $with" >>"$scratch/times"
done
awk '{ print $2 / $1, $1 / 1e6, $2 / 1e6 }' "$scratch/times" | sort -g |
  awk -v middle=$(((turns + 1) / 2)) 'NR == middle { printf "without %.3f s, with %.3f s, ratio %.3f\n", $2, $3, $1 }'
