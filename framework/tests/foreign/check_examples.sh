#!/usr/bin/env bash
# Usage: check_examples.sh SOURCE-DIR BUILD-DIR MPIEXEC [CMAKE-ARGUMENT...]
# Builds the manual's C and Fortran programs and the module's test against an installation, and runs them.
set -euo pipefail

source_dir=$1 build_dir=$2 mpiexec=$3
shift 3
if ! command -v gfortran >/dev/null; then
  echo "There is no gfortran."
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build_dir" --prefix prefix >/dev/null
cp -r "$source_dir/framework/tests/foreign/project" user
blocks() {
  awk -v start="\`\`\`$1" '/^```/ { inside = $0 == start; next } inside' \
    "$source_dir/docs/c-and-fortran.md"
}
blocks c >user/example.c
blocks fortran >user/example.f90
FC=gfortran cmake -S user -B build -DCMAKE_PREFIX_PATH="$work/prefix" "$@" \
  "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wpedantic -Werror" \
  "-DCMAKE_Fortran_FLAGS=-std=f2018 -fcheck=all -ffpe-trap=zero,overflow"
cmake --build build --parallel 2

set -x
for ranks in 1 3; do
  for language in c fortran; do
    [[ $("$mpiexec" -n $ranks build/example-$language --balance=all) == "9592 primes, and a heat of 2.0" ]]
  done
  "$mpiexec" -n $ranks build/module_test-fortran
  "$mpiexec" -n $ranks build/fields_test-fortran
done
if "$mpiexec" -n 1 build/fields_test-fortran kind 2>err; then exit 1; fi
grep -q "not of the field's type and kind" err
# A failed call with no `stat` ends the job, and says why once.
if "$mpiexec" -n 3 build/module_test-fortran unchecked 2>err; then exit 1; fi
[[ $(grep -c "no convergence" err) == 1 ]]
# So does STOP in a body.
if "$mpiexec" -n 3 build/module_test-fortran stop >out 2>err; then exit 1; fi
grep -q "negative density" out
grep -qE "STOP was called on rank . in items? ([1-6] to )?7" err
