# shellcheck shell=bash
# Four hosts on two switches, each host in namespaces of its own.
#
#   host1 host2 head          host3 host4
#       switch0 ---- uplink ---- switch1
#
# The shell that sources this is the head, and must itself be in new network, UTS, mount and PID
# namespaces. So nothing has a route to the outside, and all of it ends with that shell.
# $state is an empty folder, which all hosts see.
: "${state:?}"
subnet=10.0.0
cluster_folder=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

# Usage: "${mpirun_on_hosts[@]}" RANKS-PER-HOST PROGRAM...
# shellcheck disable=SC2034
if [[ ${open_mpi:-} ]]; then
  mpirun_on_hosts=("$open_mpi/bin/mpirun" --mca plm_ssh_agent "$cluster_folder/remote_shell.sh"
    -x PATH --bind-to none --host "host1:8,host2:8,host3:8,host4:8" -N)
else
  mpirun_on_hosts=(mpirun -launcher rsh -launcher-exec "$cluster_folder/remote_shell.sh"
    -hosts "host1,host2,host3,host4" -ppn)
fi

# Usage: until_true SECONDS COMMAND...
until_true() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# Usage: on HOST COMMAND...
on() { nsenter --target "$(<"$state/$1.pid")" --net --uts --ipc --mount --pid "${@:2}"; }

# Usage: replace_file FILE <CONTENTS
replace_file() {
  cat >"$state/${1##*/}"
  mount --bind "$state/${1##*/}" "$1"
}

switch_of() { echo "switch$((($1 - 1) / 2))"; }

# Usage: start_host NUMBER
start_host() {
  local host=host$1
  # shellcheck disable=SC2016
  unshare --net --uts --ipc --mount --pid --fork --mount-proc bash -ec '
    hostname "$0"
    mount -t tmpfs tmpfs /dev/shm
    touch "$1"
    # As process 1, it must reap the orphans.
    while true; do sleep infinity & wait; done' "$host" "$state/$host.up" &
  disown
  until_true 30 test -e "$state/$host.up"
  pgrep --parent $! >"$state/$host.pid"
  ip link add name "port$1" type veth peer name eth0 netns "$(<"$state/$host.pid")"
  ip link set "port$1" master "$(switch_of "$1")" up
  on "$host" ip address add "$subnet.$1/24" dev eth0
  on "$host" ip link set eth0 up
  on "$host" ip link set lo up
}

start_hosts() {
  local number
  hostname head
  {
    printf '%s\n' "127.0.0.1 localhost" "$subnet.100 head"
    for number in 1 2 3 4; do echo "$subnet.$number host$number"; done
  } | replace_file /etc/hosts
  sed 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf >"$state/files-only"
  replace_file /etc/nsswitch.conf <"$state/files-only"

  ip link set lo up
  ip link add name uplink0 type veth peer name uplink1
  for number in 0 1; do
    # A bridge without an address of its own changes it as ports come and go.
    ip link add name "switch$number" address "02:00:00:00:00:0$number" up type bridge
    ip link set "uplink$number" master "switch$number" up
  done
  ip address add "$subnet.100/24" dev switch0
  for number in 1 2 3 4; do start_host $number; done
}

# These two drop every packet between the switches, and pass them again.
cut_uplink() { ip link set uplink0 nomaster; }
restore_uplink() { ip link set uplink0 master switch0; }

# Usage: with_delay MILLISECONDS COMMAND...
# Adds that much to the round trip between any two hosts, a quarter on each host's link each way.
with_delay() {
  local number line
  for number in 1 2 3 4; do
    ip link add name "outlet$number" up type bridge
    ip link set "port$number" master "outlet$number"
    ip tuntap add "near$number" mode tap
    ip tuntap add "far$number" mode tap
    ip link set "near$number" master "outlet$number" up
    ip link set "far$number" master "$(switch_of $number)" up
  done
  python3 "$cluster_folder/delay_line.py" "$(awk "BEGIN { print $1 / 4 }")" \
    near1 far1 near2 far2 near3 far3 near4 far4 &
  line=$!
  until_true 30 all_links_forward
  "${@:2}"
  kill $line
  for number in 1 2 3 4; do
    ip link delete "near$number"
    ip link delete "far$number"
    ip link delete "outlet$number"
    ip link set "port$number" master "$(switch_of $number)"
  done
}

all_links_forward() { ! bridge link show | grep -v 'state forwarding' >/dev/null; }
