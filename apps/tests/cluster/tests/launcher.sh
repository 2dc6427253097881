# shellcheck shell=bash disable=SC2154,SC2016
# Processes that MPI does not join are refused with a message, even if task 0 is killed first.
unjoined=(srun --nodes=4 --mpi=none --kill-on-bad-exit=1)
refusal='the launcher started 4 processes'
limited "${unjoined[@]}" sh -c '[ $SLURM_PROCID != 0 ] || sleep 60; exec rivno-queens --n=6' >out 2>err &&
  fail "processes that MPI had not joined went on"
expect_line err "$refusal"

# Usage: in_shell COMMAND [SRUN-FLAG]
# As typed into the shell of `srun --pty bash`, whose other tasks end at once.
in_shell() {
  expect_status 0 script --quiet /dev/null --command \
    "srun --nodes=4 ${2:-} --pty bash -c 'set -m; [ \$SLURM_PROCID != 0 ] || $1; true'"
}
for flag in --mpi=none ""; do
  in_shell "rivno-queens --n=6" "$flag"
  expect_line out 'solutions: 4'
done
in_shell "${unjoined[*]} --overlap timeout 60 rivno-queens --n=6" --mpi=none
expect_line out "$refusal"
