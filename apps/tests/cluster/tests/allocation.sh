# shellcheck shell=bash disable=SC2154,SC2016
# In an allocation `rivno run` uses srun, and outlasts a rank, a resize and a node.
# shellcheck source=apps/tests/cluster/failures.sh
source "$here/failures.sh"
whole=$(limited restartable 50 --threads=16)
expect_output "$whole" salloc --nodes=3 rivno run --checkpoint=a.ckpt -- restartable 50 kill
expect_line err 'was killed by signal 9 .*starting again with 3 ranks on 3 hosts'
expect_status 3 salloc --nodes=2 --ntasks=3 rivno run --checkpoint=b.ckpt -- restartable 10 exit between
expect_status 0 salloc --nodes=2 --ntasks=3 rivno run --checkpoint=c.ckpt -- hostname
(($(wc -l <out) == 3)) || fail "not a rank for each of the allocation's tasks"

has_saved_again() { [[ app.ckpt -nt mark && -s app.ckpt ]]; }
sbatch --quiet --no-kill --nodes=4 --output=out --error=err --wrap \
  'exec rivno run --silence=3 --checkpoint=app.ckpt -- restartable 100000'
job=$(squeue --noheader --format=%i --name=wrap)
await "a checkpoint" test -s app.ckpt
answer=$(rivno resize app.ckpt -n 8)
[[ $answer == 'ranks: 8' ]] || fail "the resize was not accepted"
await "the resize" grep -q 'going on with 8 ranks on 4 hosts' err
touch mark
await "a checkpoint" has_saved_again
cut_off_host host4
await "a restart" grep -q 'n4 does not answer; starting again with 6 ranks on 3 hosts' err
touch mark
await "a checkpoint" has_saved_again
repair_host host4
scancel --batch --signal=TERM "$job"
expect_job_end 75 0
await "the ranks' end" hosts_are_idle
await "idle nodes" all_nodes_idle
