#!/usr/bin/env bash
# Usage: check_own_mpi.sh COMMAND...
# A program that owns MPI gets Rivno's flags if it passes its arguments, and one warning if it does not.
set -euo pipefail

command=("$@")
run() { timeout 120 "${command[@]}" "$@" 2>&1; }

set -x
[[ $(run passes --grain 7 input) == "grain 7, argc 3" ]]
[[ $(run passes --grain=coarse | grep -c "cannot be 'coarse'") == 2 ]]
[[ $(run forgets --checkpoint=never --resume input | grep -c "ignoring --checkpoint=never --resume, ") == 1 ]]
[[ $(run forgets input -- --resume) == "" ]]
[[ $(run sets --grain=7) == "grain 7, argc 3" ]]
[[ $(run sets --grain=8) == *"ignoring --grain=8, "* ]]
[[ $(run owns --grain=8) == "grain 0, argc 3" ]]
[[ $(run owns --rivno-grain=8) == *"ignoring --grain=8, "* ]]
