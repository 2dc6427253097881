# shellcheck shell=bash disable=SC2154,SC2016
# `rivno run` goes on without a host that has failed, and takes it back. Then a few seeded jobs.
# shellcheck source=apps/tests/cluster/failures.sh
source "$here/failures.sh"
endless=(--silence=2 --checkpoint=app.ckpt -- restartable 100000)

rivno run --launcher="$launcher" --hosts=host1,host2,host3,host4 "${endless[@]}" >out 2>err &
run=$!
await "a checkpoint" test -s app.ckpt
freeze_host host1
await "a restart" grep -q 'rank 0 on host1 has been silent.*host1 does not answer; starting again with 3 ranks' err
[[ $(job_processes host1 restartable) ]] || fail "the frozen rank did not outlast the restart"
frozen=$(job_processes host1 restartable)
repair_host host1
await "the host's return" grep -q 'going on with 4 ranks on 4 hosts' err
[[ ! -e /proc/$frozen ]] || fail "the old rank 0 did not end itself"
kill $run
wait $run && fail "a stopped job has succeeded"
await "the ranks' end" hosts_are_idle

limited restartable 500 --threads=16 >result
for seed in 1 2 3; do seeded_job $seed result || fail "seed $seed"; done
