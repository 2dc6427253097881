#!/usr/bin/env bash
# Usage: check_signals.sh MPIEXEC RESUMABLE SAMPLE
# Ends a job by signals, a full disk and SIGKILL, and resumes it on other ranks.
set -euo pipefail
mpiexec=$1 program=$2 sample=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
file=$scratch/saved

fail() {
  echo "$*" >&2
  cat "$scratch/out" "$scratch/err" >&2
  exit 1
}

# Usage: launch RANKS ARGUMENT... With 0 ranks there is no launcher.
launch() {
  status=0
  local launcher=("$mpiexec" -n "$1")
  (($1 > 0)) || launcher=()
  timeout 120 "${launcher[@]}" "$program" --checkpoint="$file" "${@:2}" \
    >"$scratch/out" 2>"$scratch/err" </dev/null || status=$?
}

expect_result() {
  [[ $status == 0 && $(<"$scratch/out") == "$whole" ]] || fail "$1: status $status, or not '$whole'"
}

resume() {
  launch "$2" --resume --balance=single-split
  expect_result "resuming after $1"
  rm "$file"
}

whole=$("$mpiexec" -n 1 "$program")
for case in term:3:2 int:0:3 usr1:2:1 batch:3:2 stuck:3:2 stuck:0:2; do
  IFS=: read -r trick before after <<<"$case"
  TRICK=$trick launch "$before" --resume
  [[ $status == 75 ]] || fail "$case ended with $status"
  [[ $(grep -c "with the work saved in" "$scratch/err") == 1 ]] || fail "$case did not say so once"
  resume "$case" "$after"
done

NO_LOCKS=1 launch 2
expect_result "a file system without locks"
[[ $(grep -c "cannot be locked" "$scratch/err") == 1 ]] || fail "it did not say once that there is no lock"
rm "$file"

# The launcher itself gets the signal, and has only one rank to pass it to.
TRICK=endless "$mpiexec" -n 1 "$program" --checkpoint="$file" \
  >"$scratch/out" 2>"$scratch/err" </dev/null &
until [[ -s $file ]]; do sleep 0.05; done
kill -USR1 $!
status=0
wait $! || status=$?
[[ $status == 75 ]] || fail "a signal to the launcher of one rank ended with $status"
resume "a signal to the launcher" 2

TRICK="kill" launch 3 --checkpoint-every=0.001
[[ $status != 0 ]] || fail "the job survived SIGKILL"
launch 2 --resume
expect_result "resuming after SIGKILL"
rm "$file"

cp "$sample" "$file"
TRICK=full launch 1 --resume --checkpoint-every=0.01
expect_result "a full disk"
grep -q "warning: cannot write the checkpoint" "$scratch/err" || fail "a full disk gave no warning"
cmp "$sample" "$file" || fail "a full disk spoilt the last checkpoint"
[[ $(find "$scratch" -name 'saved*' | wc -l) == 1 ]] || fail "a full disk left a draft"

# The item that would kill the job is among those that the sample has finished.
TRICK="kill" launch 3 --resume
expect_result "the stored sample"
