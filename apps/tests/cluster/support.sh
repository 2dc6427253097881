# shellcheck shell=bash
# What the cluster's tests share. A command's output goes to the files `out` and `err`.
: "${here:?}"
templates=$here/../../../scripts/slurm
# Only a hang comes near it.
limit_seconds=120

fail() {
  echo "FAILED: $*" >&2
  tail -n 40 out err >&2
  exit 1
}

limited() { timeout --kill-after=5 $limit_seconds "$@"; }

# Usage: expect_status STATUS COMMAND...
expect_status() {
  local status=0
  limited "${@:2}" >out 2>err || status=$?
  ((status == $1)) || fail "status $status, and not $1, from: ${*:2}"
}

# Usage: expect_output TEXT COMMAND...
expect_output() {
  expect_status 0 "${@:2}"
  [[ $(<out) == "$1" ]] || fail "'$1' was not the output of: ${*:2}"
}

# Usage: expect_line FILE EXTENDED-REGEX
expect_line() { grep -qE -e "$2" "$1" || fail "$1 has no line with '$2'"; }

# Usage: await WHAT COMMAND...
await() { until_true $limit_seconds "${@:2}" || fail "waited in vain for $1"; }

# Usage: submit TEMPLATE [SBATCH-OPTION...] -- PROGRAM...
# Sets $job.
submit() {
  local template=$1 options=()
  for ((; $# > 1; )); do
    shift
    [[ $1 != -- ]] || break
    options+=("$1")
  done
  rm -f out err
  job=$(sbatch --parsable --output=out --error=err "${options[@]}" "$templates/$template.sbatch" "${@:2}")
}

job_has_ended() { [[ -z $(squeue --noheader --jobs="$job") ]]; }

# Usage: expect_job_end STATUS RESTARTS [OUTPUT]
# STATUS is an extended regular expression.
expect_job_end() {
  await "the end of job $job" job_has_ended
  [[ $(scontrol --oneliner show job "$job") =~ \ Restarts=$2\ .*\ ExitCode=($1): ]] ||
    fail "not status $1 after $2 restarts: $(scontrol show job "$job")"
  (($# < 3)) || [[ $(<out) == "$3" ]] || fail "job $job did not print '$3'"
}
