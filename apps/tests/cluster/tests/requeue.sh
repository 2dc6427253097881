# shellcheck shell=bash disable=SC2154,SC2016
# requeue.sbatch requeues after Slurm's warning, and after nothing else.
whole=$(resumable)
# Its first start goes on until it is stopped.
endless=(sh -c '[ -n "$SLURM_RESTART_COUNT" ] || export TRICK=endless; exec resumable')
await_checkpoint() { await "a checkpoint" test -s "rivno-$job.ckpt"; }

submit requeue -- "${endless[@]}"
await_checkpoint
scancel --batch --signal=USR1 "$job"
expect_job_end 0 1 "$whole"
expect_line err 'resuming from'

# Only the signal can save this one, once it has said that it runs.
for how in "--full --signal=TERM" --full; do
  RIVNO_CHECKPOINT='my own' submit requeue -- rivno-synthetic --items=1e6 --item-seconds=0.01 \
    --wait=sleep --progress --checkpoint-every=1000
  await "the run's start" grep -qs '%' err
  # shellcheck disable=SC2086
  scancel $how "$job"
  expect_job_end '[1-9][0-9]*' 0
  expect_line err 'to go on, run it again with --checkpoint=my own'
  [[ -s 'my own' ]] || fail "scancel $how left no checkpoint"
  rm 'my own'
done

# A crash needs no requeue, and status 75 with no warning gets none.
submit requeue -- restartable 20 kill
expect_job_end 0 0
expect_line err 'starting again'
submit requeue --nodes=1 -- sh -c 'touch "$RIVNO_CHECKPOINT"; exit 75'
expect_job_end 75 0
expect_line err "to go on.*--checkpoint=rivno-$job.ckpt"

# A value from from_root outlasts a requeue.
submit requeue -- sh -c '[ -n "$SLURM_RESTART_COUNT" ] || trick=endless; exec restartable 100 $trick'
await_checkpoint
scancel --batch --signal=USR1 "$job"
expect_job_end 0 1
expect_line out 'one seed'

# Usage: warn_program STATUS COMMAND
# The program runs that command, and ends with that status when the warning reaches it.
warn_program() {
  rm -f started
  submit requeue --nodes=1 -- sh -c "trap 'exit $1' USR1; $2; touch started; while :; do sleep 0.1; done"
  await "the program's start" test -e started
  scancel --batch --signal=USR1 "$job"
}
save='touch "$RIVNO_CHECKPOINT"'
warn_program 0 "$save"
expect_job_end 0 0
warn_program 9 true
expect_job_end 9 0
SLURM_RESTART_COUNT=20 warn_program 75 "$save"
expect_job_end 75 0

# The farm's last job waits on its first start, and the others are in the log by then.
printf '%s\n' 'echo >>ran # '{1..8} '[ -n "$SLURM_RESTART_COUNT" ] || sleep 600' >jobs.txt
has_eight_records() { [[ $(grep -cs '"command"' jobs.log) == 8 ]]; }
submit requeue -- rivno-farm jobs.txt --log=jobs.log
await "the farm's first jobs" has_eight_records
scancel --batch --signal=USR1 "$job"
expect_job_end 0 1
expect_line out '^succeeded: 9$'
(($(wc -l <ran) == 8)) || fail "jobs that were in the log ran again"
