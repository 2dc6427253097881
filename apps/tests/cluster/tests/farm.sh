# shellcheck shell=bash disable=SC2154,SC2016
# The farm's jobs may start MPI programs inside an allocation, and have cores and GPUs of their own.
# Usage: farm STATUS SALLOC-OPTIONS [FLAG...] <JOBS
farm() {
  cat >jobs.txt
  rm -f jobs.log
  # shellcheck disable=SC2086
  expect_status "$1" salloc --exclusive $2 srun --cpu-bind=none rivno-farm jobs.txt --log=jobs.log "${@:3}"
}
# Usage: expect_records JQ-CONDITION
expect_records() {
  jq -e --slurp ".[1:] | $1" jobs.log >/dev/null || fail "not $1 in $(<jobs.log)"
}

# Jobs do not inherit Open MPI's variables, without which it refuses root. It names a folder after
# its process number, which two hosts may share, so each host needs its own place for that.
mpirun="set -a; . '$here/../../../scripts/open-mpi.env'; TMPDIR=/dev/shm mpirun"
farm 0 --nodes=4 --timeout=60 <<JOBS
$mpirun -n 2 hostname
$mpirun -n 3 cluster-probe finalize 0
srun --nodes=2 --ntasks=2 cluster-probe finalize 0
JOBS
expect_records 'sort_by(.line) | map(.stdout) == [(.[0].host + "\n") * 2, "499500\n", "499500\n"]'

# The second job keeps the allocation until the first one's step has come and gone.
farm 1 --nodes=2 --timeout=5 --retries=3 --threads=1 <<'JOBS'
[ ! -e started ] || exit 1; srun --nodes=1 --ntasks=1 sh -c 'touch started; exec sleep 600'; touch went-on
until [ -e started ] && ! squeue --steps --noheader --format=%j | grep -qx sh; do sleep 0.2; done
JOBS
expect_records 'sort_by(.line) | map(.status) == [1, 0]'
[[ ! -e went-on ]] || fail "a job went on after its timeout"

# Each of these waits for the other, so that they run on both workers.
show='echo $(taskset -cp $$ | cut -d: -f2) $OMP_NUM_THREADS ${CUDA_VISIBLE_DEVICES:-none}'
pair() {
  rm -f 1 2
  printf '%s\n' "touch 1; until [ -e 2 ]; do sleep 0.1; done; $show" "touch 2; until [ -e 1 ]; do sleep 0.1; done; $show"
}
fields='map(.stdout | rtrimstr("\n") | split(" "))'
cores=$(nproc)
for ranks in 1 2; do
  farm 0 "--nodes=1 --ntasks=$ranks --gres=gpu:2" --gpus-per-job=1 --cores-per-job 1 < <(pair)
  expect_records "$fields | (map(.[0] | tonumber) | unique | length) == 2 and map(.[1]) == [\"1\", \"1\"]
    and (map(.[2]) | sort) == [\"0\", \"1\"]"
done
farm 0 "--nodes=1 --gres=gpu:2" --gpus-per-job=2 <<<"$show"
expect_records "$fields | .[0][1:] == [\"$cores\", \"0,1\"]"
farm 0 --nodes=1 <<<"$show"
expect_records "$fields | .[0][1] == \"1\""
farm 0 --nodes=1 --threads=1 <<<"$show"
expect_records "$fields | .[0][1] | tonumber > 1"
farm 0 --nodes=1 --cores-per-job=1 < <(show="$mpirun -n 1 sh -c '$show'" pair)
expect_records "$fields | (map(.[0] | tonumber) | unique | length) == 2"
OMP_NUM_THREADS=7 farm 0 --nodes=1 --cores-per-job=2 <<<"$show"
expect_records "$fields | .[0][1] == \"7\""
farm 2 "--nodes=1 --ntasks=2" "--cores-per-job=$cores" <<<true
expect_line err 'host1 has too few cores'
farm 2 --nodes=1 --gpus-per-job=1 <<<true
expect_line err 'CUDA_VISIBLE_DEVICES, which is not set'
