#!/usr/bin/env bash
# Usage: lasting_shell.sh HOST WORD...
# Like remote_shell.sh, but as with a real host, the command is no descendant of the caller and does
# not end with it. A host that is marked as down refuses.
[[ ! -e ${state:?}/$1.down ]] || exit 255
# It would otherwise keep the caller's sockets open.
for descriptor in "/proc/$$/fd"/*; do
  descriptor=${descriptor##*/}
  ((descriptor <= 2 || descriptor == 255)) || exec {descriptor}>&-
done
command=${*:2}
"$(dirname "$0")/remote_shell.sh" "$1" "setsid --fork sh -c ${command@Q}" | cat
