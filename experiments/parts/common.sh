# shellcheck shell=bash
# What the shell parts of experiments/measure share.
set -euo pipefail

# Prints the calling part's opening comment.
show_help() { sed -n '2,/^[^#]/{/shellcheck/!s/^# //p}' "$0"; }

usage() {
  show_help >&2
  exit 2
}

if [[ ${1:-} == --help ]]; then
  show_help
  exit
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints a command, and then its output on one line.
run() {
  echo "\$ $*"
  timeout 120 "$@" 2>&1 | paste -sd' '
}
thrice() { for _ in 1 2 3; do run "$@"; done; }

# Usage: fields "run.seconds result.size ..." COMMAND...
fields() {
  timeout "${most_seconds:-120}" "${@:2}" --json | python3 -c 'import json, sys
printed = json.load(sys.stdin)
print(*(printed[half][name] for half, name in (path.split(".") for path in sys.argv[1].split())))' "$1"
}

# Usage: summarise WHAT "A / B, C / D, ..."
summarise() {
  python3 -c "import sys; r = sorted([$2])
print(f'{sys.argv[1]}: median {r[len(r) // 2]:.3f}, from {r[0]:.3f} to {r[-1]:.3f}')" "$1"
}

# Usage: run_sections [SECTION]
# Calls section_SECTION, or the function of each section that the part's opening comment lists.
run_sections() {
  local section
  for section in ${1:-$(show_help | sed -n 's/^Sections: //p')}; do "section_$section"; done
}
