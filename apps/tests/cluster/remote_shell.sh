#!/usr/bin/env bash
# Usage: remote_shell.sh HOST WORD...
# What mpirun calls in place of ssh. Like ssh, it passes on no variables.
# shellcheck source-path=SCRIPTDIR source=hosts.sh
source "$(dirname "$0")/hosts.sh"
on "$1" env --ignore-environment PATH=/usr/bin:/bin sh -c "${*:2}"
