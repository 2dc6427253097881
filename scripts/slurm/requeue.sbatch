#!/bin/bash
# Usage: sbatch [--nodes=N] [--time=T] requeue.sbatch PROGRAM [ARGUMENT...]
# A job that outlasts failures and its time limit: it saves a checkpoint two to three minutes before
# the limit, and goes back into the queue, up to 20 times. One rank on each node. It needs `rivno`.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append
: "${1:?name the program after the script}"
warned=false status=0
# A requeued job keeps its number.
rivno run --checkpoint="${RIVNO_CHECKPOINT:-rivno-$SLURM_JOB_ID.ckpt}" -- "$@" &
trap 'warned=true; kill -USR1 $!' USR1
trap 'warned=false; kill -TERM $!' TERM
# A signal ends a wait early.
while kill -0 $! 2>/dev/null; do wait $!; done
wait $! || status=$?
if $warned && ((status == 75 && ${SLURM_RESTART_COUNT:-0} < 20)); then exec scontrol requeue "$SLURM_JOB_ID"; fi
exit $status
