# shellcheck shell=bash disable=SC2154,SC2016
# Jobs end, with the program's own status, whoever finalises MPI and however slow the network is.
launch_each_program() {
  local launch
  for ((launch = 0; launch < launches; launch++)); do
    expect_status 0 "${mpirun_on_hosts[@]}" 2 rivno-reaction --rows=32 --width=64 --steps=5
    expect_status 0 "${mpirun_on_hosts[@]}" 2 rivno-synthetic --items=100 --wait=sleep
    expect_status 3 "${mpirun_on_hosts[@]}" 2 cluster-probe finalize 3
    expect_line out '^499500$'
    expect_status 3 "${mpirun_on_hosts[@]}" 2 cluster-probe parts 3
    expect_line out '499500'
  done
  expect_status 2 "${mpirun_on_hosts[@]}" 2 rivno-synthetic --balance=unknown
  expect_output 499500 srun --nodes=4 --ntasks-per-node=2 cluster-probe finalize 0
}
launch_each_program
with_delay 4 launch_each_program

expect_status 1 "${mpirun_on_hosts[@]}" 1 cluster-probe early
expect_line err 'rank 3 has ended, but rank 0 waits for it in MPI_Barrier'
