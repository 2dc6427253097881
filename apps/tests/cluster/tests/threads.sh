# shellcheck shell=bash disable=SC2154,SC2016
# A rank has its cores under OpenMP's binding, and an operator's own threads have the worker's share.
# Usage: expect_threads WORKERS INSIDE AFTER COMMAND...
expect_threads() { expect_output "workers=$1"$'\n'"inside: $2"$'\n'"after: $3" "${@:4}"; }

pin=(taskset --cpu-list "$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')")
all="mask=2 openmp=2 blas=2"
expect_threads 2 "mask=2 openmp=1 blas=1 share=1" "$all" "${pin[@]}" cluster-probe threads
expect_threads 2 "$all share=2" "$all" "${pin[@]}" cluster-probe threads unsafe
expect_threads 1 "$all share=2" "$all" env RIVNO_THREADS=1 "${pin[@]}" cluster-probe threads
expect_threads 2 "$all share=1" "$all" env OMP_NUM_THREADS=2 "${pin[@]}" cluster-probe threads
expect_threads 2 "mask=2 openmp=1 blas=2 share=1" "$all" \
  env OPENBLAS_NUM_THREADS=2 "${pin[@]}" cluster-probe threads
expect_threads 2 "mask=2 openmp=1 blas=1 share=1" "$all" \
  env OMP_NUM_THREADS=2 RIVNO_FARM_THREADS=2 "${pin[@]}" cluster-probe threads
for binding in OMP_PROC_BIND=true OMP_PLACES=threads; do
  expect_threads 2 "mask=2 openmp=1 blas=1 share=1" "mask=1 openmp=2 blas=1" \
    env $binding OPENBLAS_NUM_THREADS=1 "${pin[@]}" cluster-probe threads
done

# Runtimes on sub-communicators share a node's cores alike under both launchers.
expect_status 0 mpirun -n 2 cluster-probe alone
shared=$(sort out)
expect_status 0 salloc --nodes=1 --ntasks=2 --exclusive srun --cpu-bind=none cluster-probe alone
[[ $(sort out) == "$shared" ]] || fail "under mpirun the ranks had these workers: $shared"
