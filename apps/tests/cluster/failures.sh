# shellcheck shell=bash
# Failures of the hosts of hosts.sh, and seeded jobs that meet them under `rivno run`.
: "${state:?}" "${cluster_folder:?}"

if [[ ${open_mpi:-} ]]; then
  launcher="mpirun --mca plm_ssh_agent '$cluster_folder/lasting_shell.sh'"
else
  launcher="mpirun -launcher rsh -launcher-exec '$cluster_folder/lasting_shell.sh'"
fi

# Usage: job_processes HOST [NAMES]
job_processes() {
  pgrep --ns "$(<"$state/$1.pid")" --nslist pid --list-name |
    awk -v names="^(${2:-restartable|rivno-.*|hydra_pmi_proxy|prted})$" '$2 ~ names { print $1 }' || true
}

# Usage: signal_host SIGNAL HOST [NAMES]
# shellcheck disable=SC2046
signal_host() { kill "-$1" $(job_processes "${@:2}") 2>/dev/null || true; }

hosts_are_idle() { [[ -z $(for host in host{1..4}; do job_processes "$host"; done) ]]; }

# Each of these takes a host's name.
crash_host() {
  touch "$state/$1.down"
  signal_host KILL "$1"
}
freeze_host() {
  touch "$state/$1.down"
  signal_host STOP "$1"
}
cut_off_host() {
  touch "$state/$1.down"
  ip link set "port${1#host}" nomaster
}
power_off_host() {
  cut_off_host "$1"
  crash_host "$1"
}
repair_host() {
  ip link set "port${1#host}" master "$(switch_of "${1#host}")"
  rm -f "$state/$1.down"
  signal_host CONT "$1"
}

# Usage: inflict FAULT HOST REPAIR-SECONDS SIZE
inflict() {
  case $1 in
    kill_rank) kill -KILL "$(job_processes "$2" restartable | head -n 1)" 2>/dev/null || true ;;
    freeze_rank) signal_host STOP "$2" restartable ;;
    partition) touch "$state"/host{3,4}.down && cut_uplink ;;
    resize) rivno resize app.ckpt -n "$4" >/dev/null 2>&1 || true ;;
    edit_hosts) seq -f host%g $(($4 % 3 + 1)) 4 >hosts ;;
    *) "$1" "$2" ;;
  esac
  case $1 in
    partition) sleep "$3" && restore_uplink && rm -f "$state"/host{3,4}.down ;;
    freeze_rank | *_host) sleep "$3" && repair_host "$2" ;;
  esac
}

# Usage: seeded_job SEED RESULT-FILE
# Runs `restartable 500` with up to five faults, in the current folder. It prints a line about it, and
# fails unless the job and a later start from its checkpoint both give the result in that file.
seeded_job() {
  local faults=(kill_rank kill_rank crash_host power_off_host freeze_rank freeze_host cut_off_host
    partition resize edit_hosts)
  local count fault host job status=0 helpers=() story='' began=$SECONDS
  RANDOM=$1
  rm -f app.ckpt
  touch linger
  printf '%s\n' host{1..4} >hosts
  timeout --kill-after=5 300 rivno run --launcher="$launcher" -n 4 --hostfile=hosts --silence=2 \
    --checkpoint=app.ckpt -- restartable 500 --checkpoint-every=0.$((RANDOM % 3))5 >out 2>err </dev/null &
  job=$!
  for ((count = RANDOM % 5 + 1; count > 0; --count)); do
    # Most come during a run, and the others at any moment of a restart.
    if ((RANDOM % 4 > 0)); then
      touch mark
      while kill -0 $job 2>/dev/null && [[ ! -s app.ckpt || ! app.ckpt -nt mark ]]; do sleep 0.05; done
    fi
    sleep "0.$((RANDOM % 4))$((RANDOM % 10))"
    kill -0 $job 2>/dev/null || break
    # Rank 0 is usually on the first host.
    fault=${faults[RANDOM % ${#faults[@]}]} host=host$((RANDOM % 5 % 4 + 1))
    story+=" $fault:$host"
    local details=("$((RANDOM % 6 + 1))" "$((RANDOM % 6 + 1))")
    inflict "$fault" "$host" "${details[@]}" &
    helpers+=($!)
    sleep "$((RANDOM % 3))"
  done
  sleep 0.5
  rm linger
  wait $job || status=$?
  wait "${helpers[@]}" $job 2>/dev/null || true
  echo "seed $1: status $status after $((SECONDS - began)) s and $(grep -c -E 'starting again|going on with' err) restarts;$story"
  ((status == 0)) && [[ $(uniq out) == "$(<"$2")" ]] || return 1
  until_true 60 hosts_are_idle || { ps -e --format=pid,stat,etime,args && return 1; }
  # This is a new job, so it draws a new seed.
  [[ $(timeout 60 restartable 500 --checkpoint=app.ckpt --rivno-resume-anyway 2>>err) == "$(sed 's/one seed/several seeds/' "$2")" ]] &&
    grep -q 'with 4 finished runs' err && ! compgen -G 'app.ckpt?*'
}
