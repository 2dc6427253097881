# shellcheck shell=bash disable=SC2154,SC2016
# Ranks 0 and 1 share a host, and ranks 0 to 3 a switch. A host is two levels above a rank.
eight=(srun --nodes=4 --ntasks-per-node=2 --cpu-bind=none cluster-probe distances)
expect_output 00223333 "${eight[@]}"
scontrol show topology >shown.txt
expect_output 00223333 "${eight[@]}" shown.txt
# A file takes the place of Slurm's switches, and may name nodes or hosts.
for name in n host; do
  printf 'SwitchName=%s\n' "odd Nodes=${name}[1,3]" "even Nodes=${name}[2,4]" >crossed.conf
  expect_output 00332233 "${eight[@]}" crossed.conf
done
# This mpirun gives every rank the variables of one node, which then say nothing.
printf 'SwitchName=other Nodes=n[1-4]\n' >>crossed.conf
expect_output 00332233 env SLURMD_NODENAME=n1 "${mpirun_on_hosts[@]}" 2 cluster-probe distances crossed.conf
