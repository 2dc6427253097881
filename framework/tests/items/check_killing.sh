#!/usr/bin/env bash
# Usage: check_killing.sh MPIEXEC KILLING crashes|kills|restarts
# Passes when the items of killing.cpp that end a process are named, and harm nothing else.
set -euo pipefail
ulimit -c 0
mpiexec=$1 program=$2
scratch=$(mktemp -d)
trap 'touch "$scratch/release"; wait; rm -r "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$label: $*" >&2
  cat out >&2
  exit 1
}

# Usage: launch RANKS ARGUMENT...
# With 0 ranks there is no launcher, which would hide the program's own status.
launch() {
  local launcher=("$mpiexec" -n "$1")
  (($1 > 0)) || launcher=()
  label=$*
  rm -f waiting
  timeout 120 "${launcher[@]}" "$program" "${@:2}" --threads=2 >out 2>&1 </dev/null &
  job=$!
}

# Usage: ends STATUS-PATTERN [WORDS...]
ends() {
  local status=0 words
  wait "$job" 2>/dev/null || status=$?
  [[ $status =~ ^($1)$ && $status != 124 ]] || fail "status $status"
  for words in "${@:2}"; do grep -qE "$words" out || fail "nothing says '$words'"; done
}
dies() { ends '[1-9][0-9]*' "$@"; }

eventually() {
  local tries
  for ((tries = 0; tries < 3000; ++tries)); do
    "$@" && return
    sleep 0.02
  done
  fail "never: $*"
}

is_gone() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.*Z' "/proc/$1/status"; }

crashes() {
  local segv='rivno: rank [01] got signal 11 \(SIGSEGV\) in'
  launch 0 try_transform segv && ends 139 "$segv item 70; with .*isolate"
  launch 0 transform overflow && ends 139 "$segv item 70"
  launch 0 transform abort && ends 134 'signal 6 \(SIGABRT\) in item 70'
  launch 0 reduce segv --grain=1 && ends 139 "$segv item 70$"
  launch 0 for_each segv --grain=1 && ends 139 "$segv cell 70 of rank 0"
  launch 0 transform overflow ending && ends 42 "$segv item 70" 'own handler'
  launch 0 transform segv mending && ends 0 'sum 4950'
  launch 2 transform segv mpi && dies "$segv item 70"
  launch 2 isolate segv mpi --stats --check=laws && ends 0 'failed: .*SIGSEGV' 'sum 9830'
  launch 2 isolate mpi-abort && ends 0 'failed: the item exited with status 6' 'sum 9830'
  launch 2 isolate mpi-finalize && ends 0 'child called MPI_Finalize' 'failed: the item' 'sum 9830'
}

kills() {
  local ranks processes process
  # The next launch needs the checkpoint's lock.
  for ranks in 0 2; do
    launch "$ranks" isolate wait --checkpoint=saved --resume
    eventually test -e waiting
    kill -KILL "$(<rank-0)"
    dies
    read -ra processes <waiting
    for process in "${processes[@]}"; do eventually is_gone "$process"; done
  done

  launch 0 isolate slow
  eventually test -e waiting
  read -ra processes <waiting
  kill -KILL "${processes[1]}"
  ends 1 'the process that forked it has been killed'
  eventually is_gone "${processes[0]}"

  # Slurm signals every process of a job, which is no failure of the item's.
  launch 0 isolate wait --checkpoint=saved --resume
  eventually test -e waiting
  read -ra processes <waiting
  kill -TERM "${processes[@]}" "$(<rank-0)"
  ends 75
  if grep -q failed: out; then fail "an item has failed"; fi

  # Saved rows outlast a change of `isolate`.
  touch release
  launch 2 try_transform wait --checkpoint=saved --resume --rivno-resume-anyway && ends 0 'sum 9900'
}

# Usage: new_job CALL WAY
new_job() {
  rm -rf state saved release
  mkdir state
  arguments=("$@" --checkpoint=saved --resume)
}
restart() { launch "$1" "${arguments[@]}"; }

restarts() {
  export RIVNO_RUN_STATE=$scratch/state
  local thrice='has killed its process 3 times, the last time with' way known

  new_job try_transform segv
  for _ in 1 2 3; do restart 0 && dies; done
  restart 2 && ends 0 "failed: the item $thrice signal 11" 'sum 9830'

  # The third of these deaths is a child's.
  for way in _exit thread; do
    new_job try_transform $way
    for _ in 1 2; do restart 0 && dies; done
    for _ in 1 2; do restart 0 && ends 0 "failed: the item $thrice (_exit|signal 11)" 'sum 9830'; done
  done

  new_job try_transform beside
  for _ in 1 2; do restart 2 && dies; done
  touch release
  restart 2 && ends 0 "failed: the item $thrice signal 9" 'sum 9830'

  new_job transform kill
  for _ in 1 2; do restart 0 && dies; done
  restart 2 && ends 1 "transform failed on rank [01] at item 70: the item $thrice signal 9"

  new_job reduce kill
  for _ in 1 2; do restart 0 && dies; done
  restart 2 && ends 1 "the run cannot finish, since item 70 $thrice signal 9"

  new_job reduce abort --grain=1
  for _ in 1 2 3; do restart 0 && dies; done
  restart 0 && ends 1 "the run cannot finish, since item 70 $thrice signal 6"

  # No number of kills from outside is held against an item, or looks like progress for ever.
  new_job try_transform slow
  for way in 1 2 3 4; do
    restart 0
    eventually test -e waiting
    kill -KILL "$(<rank-0)"
    dies
  done
  touch release
  restart 0 && ends 0 'sum 9900'
  known=$(awk '$3 <= 70 && 70 < $4' state/items-deaths* | wc -l)
  ((known >= 2 && known <= 3)) || fail "$known deaths are noted for item 70"
  if compgen -G 'state/items-running*'; then fail "a job that has ended has left notes"; fi

  RIVNO_RUN_STATE=$scratch/absent restart 0 && ends 2 'cannot use the folder .*absent'
}

"$3"
