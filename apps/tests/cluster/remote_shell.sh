#!/usr/bin/env bash
# Usage: remote_shell.sh HOST WORD...
# What mpirun calls in place of ssh. Like ssh, it passes on no variables. All hosts share /tmp, but
# each has its own /dev/shm.
# shellcheck source-path=SCRIPTDIR source=hosts.sh
source "$(dirname "$0")/hosts.sh"
on "$1" env --ignore-environment PATH=/usr/bin:/bin HOME="${HOME:-/}" TMPDIR=/dev/shm sh -c "${*:2}"
