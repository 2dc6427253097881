#!/usr/bin/env bash
# Usage: run.sh [TEST...]
# The cluster's head, which scripts/test-cluster starts in new namespaces. It stops at the first
# failure. Each test is a file in tests/, and runs in an empty folder.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
: "${state:?}" "${build:?}"
here=$(realpath "$(dirname "$0")")
# Those of a real cluster, or of the user's own runs, would change what the tests see.
unset "${!SLURM@}" "${!SBATCH@}" "${!SALLOC@}" "${!RIVNO_@}" "${!OMP_@}" "${!OPENBLAS_@}" CUDA_VISIBLE_DEVICES
source "$here/hosts.sh"
source "$here/slurm.sh"
source "$here/support.sh"
export PATH=$build/bin:$build/tests:$PATH
if [[ ${open_mpi:-} ]]; then
  PATH=$open_mpi/bin:$PATH
  set -a
  source "$here/../../../scripts/open-mpi.env"
  set +a
fi
ulimit -c 0

mount -t tmpfs -o mode=755 tmpfs "$state"
mount -t tmpfs tmpfs /dev/shm
[[ ! ${open_mpi:-} ]] || add_pmix
start_hosts
if ! start_slurm; then
  echo "Slurm did not start." >&2
  tail "$state"/*.log >&2
  exit 1
fi

(($# > 0)) || set -- "$here"/tests/*.sh
for name; do
  name=$(basename "$name" .sh)
  began=$SECONDS
  mkdir "$state/$name"
  cd "$state/$name"
  echo "Cluster test $name"
  # shellcheck source=/dev/null
  source "$here/tests/$name.sh"
  echo "  passed in $((SECONDS - began)) s"
done
