#!/usr/bin/env bash
# Usage: check_errors.sh SOURCE COMPILER-COMMAND...
# Passes when the compiler's errors are exactly the sentences that SOURCE's comments call for.
set -euo pipefail

source_file=$1
shift
errors=$(LC_ALL=C "$@" -fsyntax-only -DRIVNO_EXPECT_ERRORS "$source_file" 2>&1 | grep 'error:' || true)
mapfile -t wanted < <(sed -n 's|.*// says ||p' "$source_file")
echo "$errors"

for words in "${wanted[@]}"; do
  if ! grep -F 'rivno: ' <<<"$errors" | grep -F "$words" >/dev/null; then
    echo "no error says: $words"
    exit 1
  fi
done
if (($(wc -l <<<"$errors") != ${#wanted[@]})); then
  echo "expected ${#wanted[@]} errors and no others"
  exit 1
fi
