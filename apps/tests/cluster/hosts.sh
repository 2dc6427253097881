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
  ip link set "port$1" master "switch$((($1 - 1) / 2))" up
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
# Delays each packet between the switches by that long. Not every kernel has netem.
with_delay() {
  local number filter
  cut_uplink
  for number in 0 1; do
    ip tuntap add "tap$number" mode tap
    ip link set "tap$number" master "switch$number" up
  done
  dpipe vde_plug tap://tap0 = wirefilter --delay "$1" = vde_plug tap://tap1 >&2 &
  filter=$!
  "${@:2}"
  kill -- "-$filter"
  ip link delete tap0
  ip link delete tap1
  restore_uplink
}
