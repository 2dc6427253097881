#!/usr/bin/env bash
# Usage: check_run.sh BIN-FOLDER RESTARTABLE LAUNCHER [CASE...]
# `rivno run` and `rivno resize` on one machine. The cluster's tests have what needs several hosts.
# shellcheck disable=SC2016,SC2317
set -euo pipefail
PATH=$1:$(dirname "$2"):$PATH
launcher=$3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
ulimit -c 0
exec </dev/null

fail() {
  echo "FAILED in $case: $*" >&2
  tail -n 30 out err >&2
  exit 1
}
await() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited in vain for: $*"
    sleep 0.05
  done
}
expect_line() { grep -qE -e "$2" "$1" || fail "$1 has no line with '$2'"; }
expect_restarts() { (($(grep -c 'starting again' err) == $1)) || fail "not $1 restarts"; }
expect_result() { [[ $(uniq out) == "$(result_of "$1")" ]] || fail "not the result of $1 items"; }
result_of() {
  [[ -e $folder/result-$1 ]] || timeout 120 restartable "$1" --threads=16 >"$folder/result-$1"
  cat "$folder/result-$1"
}

marked_processes() { grep -lsxz "STARTED_IN=$PWD" /proc/[0-9]*/environ || true; }
nothing_is_left() { [[ -z $(marked_processes) ]]; }

# Usage: start [FLAG...] -- PROGRAM...
# Sets $job to the supervisor.
start() {
  rm -f out err
  STARTED_IN=$PWD setpriv --pdeathsig KILL rivno run --launcher="$launcher" --checkpoint=app.ckpt "$@" <&0 >out 2>err &
  job=$!
}
has_ended() { ! kill -0 "$job" 2>/dev/null; }
# Usage: finish STATUS
finish() {
  local status=0
  await has_ended
  wait "$job" || status=$?
  ((status == $1)) || fail "status $status, and not $1"
  nothing_is_left || fail "processes are left: $(marked_processes)"
  ! compgen -G 'app.ckpt?*' || fail "files are left"
}
# Usage: run STATUS [FLAG...] -- PROGRAM...
run() {
  rm -f app.ckpt
  start "${@:2}"
  finish "$1"
}
# Usage: refused TEXT ARGUMENT...
refused() {
  local status=0
  timeout 60 rivno "${@:2}" >refusal 2>&1 || status=$?
  ((status == 2)) || fail "status $status from: ${*:2}"
  grep -qF -e "$1" refusal || fail "not '$1', but: $(<refusal)"
}

case_plain() {
  run 0 -n 2 -- restartable 20
  expect_result 20
  ! grep rivno err || fail "a job with no failure printed a message"
  run 0 -- sh -c 'printf "[%s]" "$@"' sh : '' 'a b' -n
  [[ $(<out) == '[:][][a b][-n]' ]] || fail "the arguments have changed"
  run 0 -- bash -c 'restartable 20 > >(sleep 7; cat)'
  expect_result 20
}

case_deaths() {
  local place
  for place in before after; do
    run 0 -n 2 -- restartable 20 kill $place
    expect_result 20
    expect_restarts 1
    expect_line err '^rivno: rank 1 was killed by signal 9 .*starting again with 2 ranks'
  done
  # A checkpoint comes first, so the seed must survive.
  run 0 -n 2 -- restartable 100 kill middle --checkpoint-every=0.02
  expect_result 100
  expect_line err 's of work lost$'
  run 0 -n 2 -- restartable 100 term
  expect_result 100
  expect_line err 'rank . got SIGTERM; starting again'
  run 0 -n 2 -- restartable 20 network between
  expect_result 20
  expect_line err 'rank 1 has had a failure of MPI; starting again'
  run 0 -- restartable 20 vanish
  expect_result 20
  run 0 -n 2 -- sh -c 'restartable 20 kill; true'
  expect_result 20
  expect_restarts 1
}

case_silence() {
  local trick
  run 0 -n 2 --silence=2 -- sh -c 'restartable 20 stop; true'
  expect_result 20
  expect_line err 'has been frozen for 2 s'
  for trick in kill stop; do
    run 0 -n 2 --silence=2 -- sh -c "restartable 20 $trick before; true"
    expect_result 20
  done
  run 0 -n 2 --silence=2 -- restartable 20 slow middle --backend=serial
  expect_restarts 0
}

case_own_errors() {
  local trial
  for trial in '3 exit before' '3 exit between' '3 exit after' '1 exit middle' '1 quit between' \
    '1 misuse between' '5 abort middle' '134 throw between' '1 throw middle' '1 for-each'; do
    # shellcheck disable=SC2086
    run ${trial%% *} -n 2 -- restartable 10 ${trial#* }
    expect_restarts 0
    [[ ! -s out || $trial == *after ]] || fail "a message went to standard output"
  done
  expect_line err 'cannot save for_each'
  run 7 -n 2 -- sh -c 'exit 7'
  run 2 -n 2 -- ./absent
  expect_line err "cannot run './absent'"
  run 75 -n 2 -- restartable 2000 --time-limit=0.2
  expect_restarts 0
}

case_no_progress() {
  run 1 -n 2 -- restartable 4 crash between --checkpoint-every=0.01
  expect_line err 'signal 11 .*giving up, since 8 starts in a row'
  run 1 -- restartable 4 failed-row --checkpoint-every=0.01
  expect_line err 'giving up'
  run 0 -- sh -c 'echo >>"$RIVNO_RUN_STATE/items-deaths"; [ "$RIVNO_RUN_START" = 12 ] || kill -9 $$'
  expect_restarts 11
}

case_deadly_items() {
  run 0 -n 2 -- restartable 20 deadly-item
  [[ $(cut -d: -f1 out) == 7 ]] || fail "item 7 is not the only one that failed"
  run 1 -n 2 -- restartable 20 crash middle
  expect_line err '^rivno: .*(item 9|piece \[)'
  ! grep 'giving up' err || fail "the library did not end the job"
}

case_input() {
  head -c 50000 /dev/zero >data
  run 0 -n 2 -- restartable 10 input <data
  [[ $(grep -c '^input: 50000$' out) == 2 ]] || fail "a file was not read twice"
  run 0 -n 2 -- restartable 10 input < <(cat data)
  [[ $(grep -c '^input: 50000$' out) == 2 ]] || fail "a pipe was not read twice"
}

case_signals() {
  local signal
  for signal in INT TERM USR1; do
    rm -f app.ckpt
    start -n 2 -- rivno-synthetic --items=1e5 --item-seconds=0.01 --wait=sleep --progress --checkpoint-every=1000
    await grep -qs % err
    kill -$signal $job
    finish 75
    [[ -s app.ckpt ]] || fail "SIG$signal left no checkpoint"
  done
  mv app.ckpt kept
  start -- sh -c 'trap "exec restartable 100000" TERM; touch began; while :; do sleep 0.05; done'
  await test -e began
  kill $job
  finish 75
  mv kept app.ckpt
  start -n 2 -- rivno-synthetic --items=1e5 --item-seconds=0.01 --wait=sleep --progress
  await grep -qs % err
  expect_line err 'resuming from'
  refused 'in use by another job' run --launcher="$launcher" --checkpoint=./app.ckpt -- true
  kill -KILL $job
  wait $job || true
  await nothing_is_left
  run 0 -- restartable 4
}

case_resize() {
  refused "no rivno run has the checkpoint 'app.ckpt'" resize app.ckpt -n 2
  echo localhost:1 >hosts
  start --hostfile=hosts -- restartable 100000
  await test -s app.ckpt
  refused 'too few for 2 ranks' resize app.ckpt -n 2
  : >hosts
  await grep -qs 'names no host; the job keeps its hosts' err
  printf '\xef\xbb\xbf# more\r\n\r\nlocalhost slots=3\r\n' >hosts
  await grep -q 'going on with 3 ranks' err
  [[ $(rivno resize app.ckpt -n 2) == 'ranks: 2' ]] || fail "the resize was not accepted"
  await grep -q 'going on with 2 ranks' err
  kill $job
  finish 75
  expect_restarts 0

  rm app.ckpt
  start -n 1 -- restartable 100000 shares
  await test -s app.ckpt
  rivno resize app.ckpt -n 2 >/dev/null
  await grep -qx '2 shares' out
  kill $job
  finish 75
}

# Only the jobs that were running start again, although the others' records were still held.
case_farm() {
  printf '%s\n' 'sleep 0.3; echo >>ran # '{1..3} \
    'touch last; [ -e resized ] || sleep 600; [ -e killed ] || { touch killed; kill -9 $(ps -o ppid= -p $PPID); }' >jobs.txt
  start -- rivno-farm jobs.txt --threads=1
  await test -e last
  touch resized
  rivno resize app.ckpt -n 2 >/dev/null
  finish 0
  expect_restarts 1
  expect_line out '^succeeded: 4$'
  (($(wc -l <ran) == 3)) || fail "finished jobs ran again"
}

# Usage: as_start NUMBER COMMAND...
# Takes the place of `rivno run`, so that the ranks of an earlier start stay alive.
as_start() {
  mkdir -p state
  rm -f state/start-*
  touch "state/start-7-$1"
  RIVNO_RUN_STATE=$PWD/state RIVNO_RUN_JOB=7 RIVNO_RUN_START=$1 RIVNO_CHECKPOINT=saved RIVNO_RESUME=1 \
    exec setpriv --pdeathsig KILL "${@:2}"
}

case_fencing() {
  local old
  touch out
  as_start 1 restartable 300 --checkpoint-every=0.001 >/dev/null 2>err &
  old=$!
  await test -s saved
  kill -STOP $old
  # As if it had stopped just before a rename.
  touch saved.rivno-draft-1
  (as_start 2 restartable 300 --threads=16 >out)
  expect_result 300
  [[ ! -e saved.rivno-draft-1 ]] || fail "an old draft is left"
  cp saved copy
  kill -CONT $old
  wait $old || true
  expect_line err 'taken over by a later start'
  cmp saved copy || fail "an old rank has changed the checkpoint"

  rm saved
  printf '%s\n' true 'mkdir first || exit 0; until [ -e go ]; do sleep 0.05; done' true >jobs.txt
  as_start 1 rivno-farm jobs.txt --threads=1 >/dev/null 2>err &
  old=$!
  await test -e first
  (as_start 2 rivno-farm jobs.txt >out)
  expect_line out '^succeeded: 3$'
  cp saved copy
  touch go
  wait $old || true
  cmp saved copy || fail "an old helper has changed the log"
}

case_usage() {
  local run=(run --launcher="$launcher")
  touch out err
  refused 'missing --checkpoint' "${run[@]}" -- true
  refused 'missing PROGRAM' "${run[@]}" --checkpoint=a
  refused "cannot be '0'" "${run[@]}" --checkpoint=a -n 0 -- true
  refused 'cannot be written' "${run[@]}" --checkpoint=absent/a -- true
  refused 'not a regular file' "${run[@]}" --checkpoint=. -- true
  refused 'give only one' "${run[@]}" --checkpoint=a --hosts=localhost --hostfile=b -- true
  refused 'too few for 3 ranks' "${run[@]}" --checkpoint=a --hosts=localhost:2 -n 3 -- true
  refused "'absent'" "${run[@]}" --checkpoint=a --hostfile=absent -- true
  refused 'name the launcher' run --launcher=absent --checkpoint=a -- true
  refused 'shows neither' run --launcher=true --checkpoint=a -- true
  launcher="$launcher --no-such-flag" run 1 -- true
  expect_line err 'can start no rank'
}

shift 3
# shellcheck disable=SC2046
(($# > 0)) || set -- $(compgen -A function case_ | cut -c6-)
for case; do
  mkdir "$folder/$case"
  cd "$folder/$case"
  began=$SECONDS
  "case_$case"
  echo "$case passed in $((SECONDS - began)) s"
done
