# shellcheck shell=bash
# Slurm on the hosts of hosts.sh. Node nK is hostK, and has all the CPUs and two made-up GPUs.
: "${state:?}"
export SLURM_CONF=$state/slurm.conf

write_slurm_conf() {
  cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=head
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool-%n
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd-%n.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd-%n.log
MailProg=/bin/true
MpiDefault=$([[ ${open_mpi:-} ]] && echo pmix || echo pmi2)
TmpFS=/dev/shm
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
TopologyPlugin=topology/tree
GresTypes=gpu
NodeName=n[1-4] NodeHostname=host[1-4] Sockets=1 CoresPerSocket=$(nproc) RealMemory=1000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
CONF
  printf 'SwitchName=%s\n' 'switch0 Nodes=n[1-2]' 'switch1 Nodes=n[3-4]' 'top Switches=switch[0-1]' \
    >"$state/topology.conf"
  # A GPU must be a character device, and these are null devices.
  mknod "$state/gpu0" c 1 3
  mknod "$state/gpu1" c 1 3
  echo "Name=gpu File=$state/gpu[0-1]" >"$state/gres.conf"
  # No control group is used, but version 2's plugin needs systemd in order to load.
  echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"
}

all_nodes_idle() { [[ $(sinfo --noheader --format='%D %t') == "4 idle" ]]; }

# Lays the unpacked PMIx over /usr, where Slurm's plugin looks for it.
add_pmix() { mount -t overlay overlay -o "lowerdir=${build:?}/pmix/usr/lib:/usr/lib" /usr/lib; }

start_slurm() {
  local number
  write_slurm_conf
  mungekey --keyfile="$state/munge.key"
  munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --log-file="$state/munge.log" --seed-file="$state/munge.seed"
  mkdir "$state/controller" "$state"/spool-n{1..4}
  slurmctld
  for number in 1 2 3 4; do on "host$number" slurmd -N "n$number"; done
  until_true 60 all_nodes_idle
}
