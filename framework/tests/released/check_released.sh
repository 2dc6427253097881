#!/usr/bin/env bash
# Usage: check_released.sh MPIEXEC RELEASED
# Resumes each stored checkpoint and compares with each stored record, on other ranks than wrote it.
#
# A folder's samples come from that release of `released`:
#   FAIL_ITEM=1 mpiexec -n 2 released KIND 0.005 --threads=1 --time-limit=0.25 --checkpoint=KIND.checkpoint
#   released KIND --grain=25 --record=KIND.record
set -euo pipefail
mpiexec=$1 program=$2
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
sum=396010000

# Usage: launch RANKS SAMPLE ARGUMENT... Sets $computed.
launch() {
  local kind first second
  kind=$(basename "${2%.*}")
  timeout 120 "$mpiexec" -n "$1" "$program" "$kind" "${@:3}" >"$scratch/out" </dev/null
  read -r first second computed <"$scratch/out"
  [[ $first == "$sum" && $second == "$sum" ]] || { echo "$2 gave $first and $second" && exit 1; }
}

for sample in "$(dirname "$0")"/*/*.checkpoint; do
  cp "$sample" "$scratch/saved"
  launch 3 "$sample" 0.005 --checkpoint="$scratch/saved" --resume
  # A new row makes the runs after it start afresh.
  most=199
  [[ $sample != */outcomes.* ]] || most=202
  ((computed > 0 && computed <= most)) || { echo "$sample left $computed items" && exit 1; }
  # The file is now in today's format.
  launch 1 "$sample" 0.005 --checkpoint="$scratch/saved" --resume
  ((computed <= 50)) || { echo "$sample left $computed items a second time" && exit 1; }
done

for sample in "$(dirname "$0")"/*/*.record; do
  launch 3 "$sample" --grain=25 --compare="$sample"
done
