#!/usr/bin/env bash
# Usage: check_exiting.sh MPIEXEC EXITING
# `exit` inside a run ends the job with a failure, and a message that names the item.
set -euo pipefail
mpiexec=$1 program=$2

# Usage: expect_failure RANKS PLACE WORDS...
expect_failure() {
  local status=0 output words
  output=$(timeout 60 "$mpiexec" -n "$1" "$program" "$2" --threads=2 2>&1 </dev/null) || status=$?
  for words in "exit or STOP was called" "${@:3}"; do
    [[ $status != 0 && $status != 124 && $output == *"$words"* ]] && continue
    printf '%s on %s ranks: status %s, or no "%s" in:\n%s\n' "$2" "$1" "$status" "$words" "$output"
    exit 1
  done
}

for ranks in 1 2 3 8; do
  expect_failure "$ranks" item "in item 70" "last words"
  expect_failure "$ranks" all "in item"
done
for ranks in 1 3; do
  expect_failure "$ranks" cell "in cell 70 of rank 0"
  expect_failure "$ranks" row "in item 70"
  expect_failure "$ranks" sink "in a function that Rivno called"
  expect_failure "$ranks" thread
  timeout 60 "$mpiexec" -n "$ranks" "$program" child >/dev/null </dev/null
done
