#!/bin/bash
# Usage: run.sh FOLDER SECONDS [TARGET...]
# Runs FOLDER/fuzzer on each target, or on all. What it learns stays in FOLDER/corpus, and an input that fails in
# FOLDER/found. `FUZZ_TARGET=name FOLDER/fuzzer FILE` runs one input again.
set -euo pipefail

folder=$1 seconds=$2
shift 2
here=$(dirname "$0")
seeded=("$here"/seeds/*)
(($# > 0)) || set -- learned model elf "${seeded[@]##*/}"

# The seeds that are not text, or that other tests keep.
mkdir -p "$folder"/{found,corpus/{learned,model,elf,report}}
cp "$here"/../policy/store/fixtures/*.learned "$folder/corpus/learned"
cp "$here"/../policy/store/fixtures/*.model "$folder/corpus/model"
cp "$here"/../tools/report/fixtures/format-*.json "$folder/corpus/report"
clang-19 -xc - -g -O1 -shared -nostdlib -Wl,-z,noseparate-code,--build-id -o "$folder/corpus/elf/library" <<'SOURCE'
int dgemm_(const char*);
static int inlined(void) { return dgemm_("OpenBLAS : ") + 1; }
int caller(void) { return inlined() + inlined(); }
SOURCE

failed=0
for target; do
  mkdir -p "$folder/corpus/$target"
  corpora=("$folder/corpus/$target")
  [[ ! -d $here/seeds/$target ]] || corpora+=("$here/seeds/$target")
  if FUZZ_TARGET=$target "$folder/fuzzer" -max_total_time="$seconds" -timeout=20 -dict="$here/numbers.dict" \
    -artifact_prefix="$folder/found/$target-" "${corpora[@]}" >"$folder/$target.log" 2>&1; then
    echo "ok      $target: $(tail -n 1 "$folder/$target.log")"
  else
    echo "FAILED  $target: see $folder/$target.log"
    failed=$((failed + 1))
  fi
done
echo "$(($# - failed)) passed, $failed failed"
((failed == 0))
