#!/usr/bin/env bash
# Usage: check_kernel_symbols.sh NM LIBRARY
# Code for a wider instruction set must export its Kernel alone. Any function that it exported could
# stand in for the same inline function in portable code.
set -euo pipefail

exported=$("$1" --print-file-name --extern-only --defined-only --demangle "$2" |
  grep -E ':avx[0-9]+\.cpp\.o:')
grep -q 'kernels::avx512$' <<<"$exported"
if grep -E '[0-9a-f] [TWi] ' <<<"$exported"; then
  echo "These functions must be inlined, or have internal linkage." >&2
  exit 1
fi
