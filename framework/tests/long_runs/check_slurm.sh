#!/usr/bin/env bash
# Usage: check_slurm.sh MPIEXEC RESUMABLE TEMPLATES
# Runs the Slurm templates with stand-ins for srun and scontrol.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
export MPIEXEC=$1 PATH=$here/slurm:$PATH SLURM_JOB_ID=42 SLURM_CPUS_PER_TASK=8
program=$2 templates=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$*" >&2
  cat out err >&2
  exit 1
}

# Usage: submit TEMPLATE RANKS COMMAND...
submit() {
  rm -f srun.options scontrol.calls
  status=0
  RANKS=$2 timeout 120 bash "$templates/$1.sbatch" "${@:3}" >out 2>err </dev/null || status=$?
}

# Usage: expect_end WHAT STATUS [OUTPUT]
expect_end() {
  [[ $status == "$2" && $(<out) == "${3:-}" ]] || fail "$1: status $status, or not '${3:-}'"
  [[ ! -e scontrol.calls ]] || fail "$1 was requeued"
}

expect_requeue() {
  [[ $status == 0 && $(<scontrol.calls) == "requeue 42" ]] || fail "$1 was not requeued once"
}

whole=$("$program")
for template in rank-per-node requeue rank-per-gpu; do
  submit $template 2
  [[ $status != 0 && $(<err) == *"name the program"* ]] || fail "$template ran without a program"
  submit $template 0 printf '%s|' 'two words' '*'
  expect_end "$template with odd arguments" 0 'two words|*|'
  submit $template 0 sh -c 'exit 3'
  expect_end "$template with a failing program" 3
  submit $template 2 "$program"
  expect_end $template 0 "$whole"
done
grep -qxe --cpus-per-task=8 srun.options || fail "srun was not told a rank's CPUs"
rm rivno-42.ckpt

TRICK=usr1 submit requeue 3 "$program"
expect_requeue "a job that saved its work"
[[ -s rivno-42.ckpt ]] || fail "there is no checkpoint"
SLURM_RESTART_COUNT=1 submit requeue 2 "$program"
expect_end "the restart" 0 "$whole"

# The item that would kill the job is among those that the sample has finished.
cp "$here/version-1.checkpoint" 'my own'
TRICK=kill RIVNO_CHECKPOINT='my own' submit requeue 2 "$program"
expect_end "a checkpoint of the user's" 0 "$whole"

submit requeue 2 "$program" --checkpoint=flagged
[[ $status == 2 && $(<err) == *RIVNO_CHECKPOINT* ]] || fail "a checkpoint that it cannot see passed"

# Has Slurm's warning sent to the batch shell, and ends with status $1 once that reaches it.
cat >warned <<'PROGRAM'
trap 'exit $1' USR1
sleep 0.5
kill -USR1 $PPID
for _ in {1..300}; do sleep 0.1; done
echo "the warning did not reach the program"
PROGRAM
submit requeue 0 bash warned 137
expect_requeue "a job that was killed after the warning"
submit requeue 0 bash warned 0
expect_end "a job that finished after the warning" 0
SLURM_RESTART_COUNT=20 submit requeue 0 bash warned 75
expect_end "a job with too many restarts" 75
grep -q RIVNO_CHECKPOINT=rivno-42.ckpt err || fail "it did not say how to go on"
rm rivno-42.ckpt
submit requeue 0 bash warned 137
expect_end "a job that saved nothing" 137
