#!/bin/bash
# Usage: sbatch [--nodes=N] [--time=T] requeue.sbatch PROGRAM [ARGUMENT...]
# A job that outlasts its time limit: it saves a checkpoint two to three minutes before the limit,
# and goes back into the queue, until the program ends. One rank on each node.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu
: "${1:?name the program after the script}"

for word; do
  if [[ $word =~ ^--(rivno-)?checkpoint(=|$) ]]; then
    echo "Name the checkpoint in RIVNO_CHECKPOINT, where this script sees it, and not by $word" >&2
    exit 2
  fi
done

most_restarts=20
export RIVNO_RESUME=1
# The farm resumes from its log, and takes no checkpoint.
if [[ ${1##*/} == rivno-farm ]]; then
  how_to_go_on="submit the job again"
else
  # A requeued job keeps its number. Any of its nodes must be able to read the file.
  export RIVNO_CHECKPOINT=${RIVNO_CHECKPOINT:-rivno-$SLURM_JOB_ID.ckpt}
  how_to_go_on="submit the job again with RIVNO_CHECKPOINT=$RIVNO_CHECKPOINT"
fi

# On SIGTERM srun would kill the ranks at once. In a session of its own it is spared the signals for
# this shell, and gets SIGUSR1 in their place, which it passes on.
warned=false cancelled=false
setsid srun --export=ALL --cpu-bind=none --kill-on-bad-exit=1 "$@" &
step=$!
trap 'warned=true; kill -USR1 $step || true' USR1
trap 'cancelled=true; kill -USR1 $step || true' TERM
# A signal ends a wait early.
while kill -0 $step 2>/dev/null; do wait $step || true; done
status=0
wait $step || status=$?
((status != 0)) || exit 0

# The status cannot tell a saved job from a crashed one. Rivno ends with 75 once the work is saved,
# but srun may report that as a kill, and after a crash it may report the 75 of the other ranks.
[[ -z ${RIVNO_CHECKPOINT:-} || -f $RIVNO_CHECKPOINT ]] || exit $status
if $warned && ! $cancelled && ((${SLURM_RESTART_COUNT:-0} < most_restarts)); then
  exec scontrol requeue "$SLURM_JOB_ID"
fi
echo "Ended with status $status, and not requeued. To go on, $how_to_go_on" >&2
exit $status
