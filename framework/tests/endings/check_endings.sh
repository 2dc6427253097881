#!/usr/bin/env bash
# Usage: check_endings.sh MPIEXEC PROGRAM early-ends|own-calls|delays|clean-ends|reports
# Passes when the cases of endings.cpp, or of own_calls.cpp, end with the right status and messages.
set -euo pipefail
ulimit -c 0
mpiexec=$1 program=$2
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
place='rank [0-9] \([^ ]+\)'

fail() {
  echo "$label: $*" >&2
  cat out >&2
  kill "$job" 2>/dev/null || true
  exit 1
}

# Usage: start RANKS ARGUMENT...
start() {
  label=$*
  : >out
  timeout 180 "$mpiexec" -n "$1" "$program" "${@:2}" >out 2>&1 </dev/null &
  job=$!
}

# Usage: await COUNT PATTERN
await() {
  until (($(grep -cE "$2" out) >= $1)); do
    kill -0 "$job" 2>/dev/null || fail "it ended without $1 lines of '$2'"
    sleep 0.05
  done
}

# Usage: finish STATUS-PATTERN [COUNT PATTERN]...
finish() {
  local status=0
  wait "$job" || status=$?
  [[ $status =~ ^($1)$ && $status != 124 ]] || fail "status $status"
  shift
  for ((; $# > 0; )); do
    (($(grep -cE "$2" out) == $1)) || fail "expected $1 lines of '$2'"
    shift 2
  done
  rm -f release stopped began
}

early_ends() {
  local way
  for way in "" plain; do
    start 3 early-return $way
    finish 1 1 "rank 1 has ended, but rank 0 waits for it in MPI_Barrier" 3 "last words"
    start 3 unwind-with-future $way
    finish 1 1 "rank 1 left by an exception .* $place has not answered"
  done
  # MPICH then takes this machine for two hosts.
  MPIR_CVAR_NUM_CLIQUES=2 start 4 early-return plain
  finish 1 1 "rank 1 has ended, but rank 0 waits for it in MPI_Barrier"
  start 3 abort-after-run --checkpoint=saved
  finish 1 1 "rank 0 waits for it"
  touch release
  start 2 abort-after-run --checkpoint=saved --resume
  finish 0 1 "counted 100" 0 "computed again"
  start 3 early-return unfinalized
  finish 1 1 "rank 1 ended without MPI_Finalize" 1 "last words of rank 1"
  start 3 own-barrier
  finish 0 1 "counted 2000"
}

own_calls() {
  local waits="rank 1 has ended, but rank 0 waits for it in" case
  start 3 gather-on-part plain
  finish 1 1 "$waits MPI_Gather" 3 "the profiler saw MPI_Barrier"
  start 3 send-on-part
  finish 1 1 "$waits MPI_Ssend" 1 "the program saw MPI_Ssend"
  start 3 barrier-before-reduction
  finish 1 1 "$waits MPI_Barrier"
  start 3 any-source plain
  finish 1 1 "all other ranks have ended, but rank 0 waits for a message in MPI_Recv"
  start 3 halo plain
  finish 1 1 "$waits MPI_Waitall" 1 "the profiler saw MPI_Waitall"
  start 3 ring plain
  finish 1 1 "$waits MPI_Sendrecv"
  start 34 far-rank plain
  finish 1 1 "rank 17 has ended, but rank 0 waits for it in MPI_Recv"

  for case in unknown-call "any-request plain" master-and-worker "master-and-worker plain"; do
    # shellcheck disable=SC2086
    start 3 $case --rivno-patience=0.2
    finish 1 1 "rank 1 has ended, and every rank that has not is stuck in MPI; rank 0 has waited"
    grep -qE "still waiting: rank [12] ended [0-9]+ s ago" out || fail "it did not name the wait"
  done

  for case in slow-worker "slow-workers-in-turn plain" busy-own-thread "same-answers plain" \
    file-request "file-request plain"; do
    # shellcheck disable=SC2086
    start 3 $case --rivno-patience=0.2
    finish 0 0 "aborting|WARN"
  done
  for case in slow-reduction slow-part "slow-halo plain" reused-request slow-own-thread; do
    # shellcheck disable=SC2086
    start 3 $case
    finish 0 0 "aborting|WARN"
  done
}

delays() {
  local ranks way times
  for ranks in 1 6; do
    start "$ranks" stuck-item --progress
    await 2 "still waiting: .*item 40 has run for [0-9]+ s on $place"
    await 1 "efficiency.*; item 40 has run"
    touch release
    finish 0 1 "counted 100" 0 WARN
  done

  start 1 stuck-merge
  await 3 "still waiting: a split, a merge or a sink has run"
  touch release
  finish 0 1 "counted 100"
  mapfile -t times < <(grep -oE '[0-9]+ s' out | cut -d' ' -f1)
  ((times[2] >= 4 && times[2] >= 2 * times[1] - 1)) || fail "the intervals did not grow"

  for way in "" plain; do
    start 3 stopped-rank $way --balance=none --progress
    await 1 "still waiting: .*rank 2 \([^ ]+\) has not answered for [0-9]+ s"
    await 1 "efficiency.*; $place has not answered"
    until [[ -s stopped ]]; do sleep 0.05; done
    # The rank may not have stopped itself yet.
    while kill -CONT "$(<stopped)" 2>/dev/null; do sleep 0.05; done
    finish 0 1 "counted 100"
  done

  start 3 fails-beside-long-piece --balance=none
  await 2 "still waiting: .* on rank 0 .*already failed: .*no convergence"
  touch release
  finish 0 3 "threw in time"

  start 3 late-root
  await 1 "still waiting: rank 0 \([^ ]+\) has not answered"
  touch release
  finish 0 1 "counted 100"

  # The limit must not come before the stuck item has begun, however slow the start.
  local limit
  for limit in 1 4 16 64; do
    start 3 stuck-item --time-limit="$limit"
    until grep -qE "after the time limit: .*item 40 has run|reached the time limit" out; do
      kill -0 "$job" 2>/dev/null || break
      sleep 0.05
    done
    touch release
    finish '0|1'
    grep -q "item 40" out || continue
    grep -q "after the time limit: .*item 40 has run" out || fail "it did not name the piece"

    rm -f saved
    start 3 stuck-item --time-limit="$limit" --checkpoint=saved
    finish 75
    grep -q "ending .* after the time limit, since .*item 40 has run" out || continue
    touch release
    start 2 stuck-item --checkpoint=saved --resume
    finish 0 1 "resuming from" 1 "counted 100"
    return
  done
  fail "the time limit never met the stuck item"
}

clean_ends() {
  local ranks way
  for ranks in 1 3; do
    for way in "" plain; do
      start "$ranks" uncaught $way
      finish 1 1 "^rivno: compute threw .* no convergence" "$ranks" "last words" 0 "terminate called|WARN"
    done
  done
  start 3 uncaught-on-some
  finish 1 1 "no convergence" 1 caught
  start 3 endless --time-limit=0.3
  finish 1 1 "reached the time limit" 0 resume
  start 3 endless --time-limit=0.3 --checkpoint=saved
  finish 75 1 "add --resume"
  touch release
  start 2 endless --checkpoint=saved --resume
  finish 0 1 "counted 10000"
  start 1 forked-child --checkpoint=other
  finish 0 1 "the signal ended the child"
}

# Usage: check_report RANKS STATUS NAME ARGUMENT...
check_report() {
  rm -f run.json trace.json saved
  start "$1" "${@:4}" --stats --report=run.json --trace=trace.json
  finish "$2" 1 "^rivno: solve \($3\): 1 run"
  grep -qF "\"solve ($3)\"" run.json || fail "the report lacks the run"
  grep -qF '"cat":"run","name":"solve' trace.json || fail "the trace lacks the run"
}

expect_figures() {
  grep -qE "^rivno: solve .* efficiency .* on $1 ranks?," out || fail "the stats lack its figures"
  grep -qF '"cat":"piece","name":"solve"' trace.json || fail "the trace lacks its pieces"
}

reports() {
  local ranks
  for ranks in 1 3; do
    check_report "$ranks" 1 failed uncaught
    expect_figures "$ranks"
    check_report "$ranks" 1 "cut short" endless --time-limit=0.5
    check_report "$ranks" 143 interrupted signalled
    grep -q "^rivno: prepare: 1 run" out || fail "the earlier run is missing"
    check_report "$ranks" 75 interrupted signalled --checkpoint=saved
  done
  check_report 1 1 failed throws-late
  grep -q "1 worker on 1 rank, " out || fail "a count of one has a plural"
  grep -qE '"compute_seconds": ?(0\.[5-9]|[1-9][0-9]*\.[0-9]+,)' run.json ||
    fail "the item's time is not booked as computing"
  check_report 3 1 failed uncaught-on-some
  expect_figures 3
  check_report 2 143 interrupted signalled-when-stuck
  # It has waited 2 s for the piece.
  grep -qE "solve \(interrupted\): 1 run, ([2-9]|[1-9][0-9]+)[. ].*no figures" out ||
    fail "the stats lack its time"
}

"${3//-/_}"
