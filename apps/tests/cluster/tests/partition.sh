# shellcheck shell=bash disable=SC2154,SC2016
# Rank 0 names the ranks that the network has cut off, and the run ends well once they are back.
limited "${mpirun_on_hosts[@]}" 1 rivno-synthetic --items=2000 --item-seconds=0.01 --wait=sleep \
  --threads=1 --progress --rivno-patience=1 >out 2>err &
run=$!
await "the run's start" grep -qs '%' err
cut_uplink
await "a warning" grep -qE 'still waiting: .*rank [23] \(host[34]\) has not answered' err
restore_uplink
wait $run || fail "the run did not outlast the partition"
expect_line out '^items: 2000$'
