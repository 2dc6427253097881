# shellcheck shell=bash disable=SC2154
# Figures after a resume count the earlier work in the share that is done, and not in the speed.
synthetic=("${mpirun_on_hosts[@]}" 1 rivno-synthetic --items=2000 --item-seconds=0.01 --wait=sleep
  --threads=1 --checkpoint=work.ckpt --resume)

# Usage: stop_after EXTENDED-REGEX [FLAG...]
stop_after() {
  local status=0
  rm -f err
  timeout --foreground "$limit_seconds" "${synthetic[@]}" --progress "${@:2}" >out 2>err &
  await "progress of $1" grep -qsE "synthetic: $1" err
  # Open MPI's mpirun follows SIGTERM with SIGKILL, too soon for a checkpoint.
  if [[ $open_mpi ]]; then kill -USR1 "$(pgrep --parent $!)"; else kill -TERM $!; fi
  wait $! || status=$?
  ((status == 75)) || fail "status $status after the signal"
}

stop_after '[2-9][0-9]\.[0-9]%'
stop_after '[0-9.]+%' "--slow-ranks=0,1,2,3" --slowdown=20
[[ $(grep -a -m 1 % err) =~ synthetic:\ [1-9][0-9]\. ]] || fail "the progress began again"
expect_status 0 "${synthetic[@]}" --json
jq -e '.result.items == 2000 and (.run.nominal_efficiency | . > 0 and . <= 1)' out >/dev/null ||
  fail "the efficiency is impossible"
