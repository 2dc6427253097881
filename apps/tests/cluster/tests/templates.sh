# shellcheck shell=bash disable=SC2154,SC2016
# Each template passes on its arguments and the program's status, and lays out the ranks.
whole=$(resumable)
for template in rank-per-node requeue rank-per-gpu; do
  layout=()
  [[ $template != rank-per-gpu ]] || layout=(--ntasks=8 --cpus-per-task=1)
  submit $template "${layout[@]}" --
  expect_job_end 1 0
  expect_line err 'name the program'
  submit $template "${layout[@]}" --nodes=1 --ntasks=1 -- sh -c 'printf "%s|" "$@"; exit 3' - 'two words' '*'
  expect_job_end 3 0 'two words|*|'
  submit $template "${layout[@]}" -- resumable
  expect_job_end 0 0 "$whole"
done

submit rank-per-gpu --ntasks=8 --cpus-per-task=1 -- sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES $(nproc)'
expect_job_end 0 0
[[ $(sort out) == "$(printf '%s 1\n' host{1..4}\ {0,1})" ]] || fail "ranks did not get a GPU and a CPU each"
