#!/usr/bin/env bash
# Usage: check_modes.sh MPIEXEC PLANTED. Each check mode finds its bugs, and passes right tasks.
set -euo pipefail
mpiexec=$1
planted=$2
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# Usage: expect STATUS RANKS "ARGUMENTS" TEXT... Each text must be on exactly one line of output.
expect() {
  local status=0 launcher=() arguments
  (($2 == 1)) || launcher=("$mpiexec" -n "$2")
  read -ra arguments <<<"$3"
  timeout 300 "${launcher[@]}" "$planted" "${arguments[@]}" >output 2>&1 || status=$?
  for text in "${@:4}"; do
    if [[ $status != "$1" || $(grep -cF -- "$text" output) != 1 ]]; then
      echo "'$3' on $2 ranks should end with $1 and say once: $text. It ended with $status:"
      cat output
      exit 1
    fi
  done
}
breaks() { expect 1 1 "$1 --check=laws" "${@:2}"; }

all="summing squares histogram labels peak reduce smooth submit"
results="results 99 328350 1 99463 4 4950 9702 19"
for ranks in 1 3; do
  expect 0 $ranks "none $all --check=laws --threads=2" "$results" \
    "passed: planted::"{Squares,Histogram,Labels,Peak} "passed: reduce" "in 9 of 21 runs" \
    "Summing: repeats, serialisation, whole equals parts, associativity, commutativity, on" \
    "associativity, data ranges"
done
expect 0 1 "none endless --check=laws" "results 1" "check passed"
expect 0 1 "none effects --check=laws" "results 60" "checked nothing" \
  "does not check "{parallel_for,for_each,map}

breaks "overruns summing" "whole must equal merging" "piece: [1, 3), split path LLLLLR" "whole: " \
  "merged: "
for ranks in 2 3 8; do
  expect 1 $ranks "root-only reduce --check=laws" "every rank must give the same result" "rank 0: "
done
breaks "means squares" "merge must be associative" "merge(merge(a, b), c): 2.25" \
  "merge(a, merge(b, c)): 1.25"
breaks "takes-right summing" "must be commutative" "piece: [1, 3)" "merge(b, a)"
breaks "counts-calls summing" "computing a piece again" "piece: [0, 1)" "first: " "again: "
breaks "forgets summing" "a result must survive" "saved: " "loaded: "
breaks "clears histogram" "in one tally" "they differ at [1]"
breaks "keeps-left peak" "must be commutative"
breaks "random-children labels" "splitting a piece again"
breaks "node-forgets labels" "a piece must survive"
breaks "batch-drops labels" "whole must equal merging"
breaks "no-shadow smooth" "only the ranges" "declared: reads [1, 2), updates [1, 2)"
breaks "writes-past smooth" "only the ranges" "changes element 2"
breaks "reads-far smooth" "only the ranges" "touches the page"
breaks "adds-to-output smooth" "must set all that it writes"
breaks "shares smooth" "what another writes"
breaks "local-index smooth" "whole must equal merging" "what it updates"
breaks "none summing --check-tolerance=0" "raise --check-tolerance"
expect 1 3 "overruns submit --check=laws" "check failed" "smallest piece"
expect 1 3 "no-shadow smooth --check=laws" "check failed" "only the ranges"

expect 0 3 "gpu squares summing --check=devices" "results 328350 99" \
  "Squares: the CPU and the GPU agree" "does not check planted::Summing: this task has no GPU form"
expect 1 3 "gpu-drops squares --check=devices" "piece: [0, 3)" "CPU:         5" "GPU made up: 1.0"
expect 2 1 "none squares --check=devices" "results 328350" "none was made up" "checked nothing"
expect 2 1 "none --check=devices" "checked nothing"

expect 0 1 "none $all --record=all --backend=serial" "$results" "recorded " "only the final bound"
expect 0 3 "none $all --compare=all --threads=2" "$results" "in 27 of 27 runs as recorded"
expect 0 2 "none $all --compare=all --balance=single" "$results" "in 27 of 27 runs as recorded"
expect 0 1 "none squares --record=one" "recorded 199 results"
expect 0 2 "gpu squares --compare=one" "results 328350" "check passed"
expect 1 3 "item-77 $all --compare=all" "failed in run 1" "piece: [77, 78)" "recorded: " "now: "
expect 1 3 "by-rank $all --compare=all --balance=none" "must equal the recorded one"
expect 0 1 "forgets squares summing --record=two" "recorded "
expect 1 2 "forgets squares summing --compare=two --balance=none" "in run 2" "recorded: "
expect 0 1 "none smooth labels --record=two" "recorded "
expect 1 2 "item-77 smooth --compare=two" "what a piece writes" "piece: [77, 78)" "recorded: {154}"
expect 0 1 "none labels --record=two" "recorded "
expect 1 2 "item-77 labels --compare=two" "piece: {4, 100}" "recorded: 100"

expect 2 2 "shorter $all --compare=all" "another problem: in run 1, its whole problem differs"
expect 2 1 "none squares --compare=all" "another problem: in run 1, its task is"
expect 2 1 "none summing --compare=all --grain=7" "its --grain differs"
expect 2 1 "none squares squares --compare=one" "in run 2, it has ended"
expect 2 2 "none summing --compare=all" "has 27 runs, and the program made 1"
head -c 1000 all >short
expect 2 2 "none summing --compare=short" "the record 'short' is damaged"
expect 2 1 "none summing --compare=absent" "the record 'absent' cannot be read"
expect 2 1 "none summing --compare=all --report=./all" "is also the file of --report"
ln all hard
expect 2 1 "none summing --compare=all --report=hard" "is also the file of --report"
# Under a launcher that is a pipe, which has no path.
expect 0 2 "none squares --compare=one --report=/dev/stdout" "check passed" '"rivno-report"'
echo notes >notes
expect 2 1 "none summing --record=notes" "would replace a file that is not a Rivno record"
expect 2 1 "none effects --record=one" "no run could be recorded"
expect 0 1 "none squares --compare=one" "199 results in 1 of 1 run"
[[ $(<notes) == notes ]]
