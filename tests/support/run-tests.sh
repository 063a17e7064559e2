#!/bin/bash
# Usage: run-tests.sh FILTER BINARY...
# Runs each GoogleTest case that matches in a process of its own, one a core, so that a crash or a hang costs
# one case. A case that passes shows only its lines that begin with "note: ". Ends with the totals.
# EMULATOR is a command, with its options, that is to run the binaries.
set -euo pipefail

run_case() {
  local output status=0 verdict emulator
  read -ra emulator <<<"${EMULATOR:-}"
  output=$(timeout --kill-after=5 "${CASE_TIMEOUT_S:-300}" "${emulator[@]}" "$1" --gtest_filter="$2" 2>&1 </dev/null) ||
    status=$?
  if ((status == 0)) && [[ $output == *"[  SKIPPED ] $2"* ]]; then
    verdict=skipped
    echo "skipped $2: $(grep -m1 -A1 ': Skipped$' <<<"$output" | tail -n 1)"
  elif ((status == 0)) && [[ $output =~ '[       OK ] '"$2 "(\([0-9]+ ms\)) ]]; then
    verdict=passed
    echo "ok      $2 ${BASH_REMATCH[1]}$(sed -n 's/^note: /        /p' <<<"$output" | sed '1s/^/\n/')"
  else
    verdict=failed
    printf '%s\n' "FAILED  $2 (exit status $status)" "$output"
  fi
  echo "$verdict $2" >>"$verdicts"
}

list_cases() {
  local emulator
  read -ra emulator <<<"${EMULATOR:-}"
  for binary in "$@"; do
    "${emulator[@]}" "$binary" --gtest_list_tests --gtest_filter="$filter" |
      awk -v binary="$binary" '/^[^ ]/ { suite = $1 } /^  / { print binary; print suite $1 }' ||
      echo "failed to list the cases of $binary" >>"$verdicts"
  done
}

count() { grep -c "^$1 " "$verdicts" || true; }

filter=$1
shift
verdicts=$(mktemp)
trap 'rm -f "$verdicts"' EXIT
export verdicts
export -f run_case

list_cases "$@" | xargs --no-run-if-empty -d '\n' -n 2 -P "$(nproc)" bash -c 'run_case "$@"' run_case
grep -v '^passed ' "$verdicts" | sort || true
echo "$(count passed) passed, $(count failed) failed, $(count skipped) skipped"
(($(count failed) == 0 && $(count passed) > 0))
