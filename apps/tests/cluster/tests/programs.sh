# shellcheck shell=bash disable=SC2154,SC2016
# Each bundled program gives on four hosts the result that it gives alone.
printf 'p edge 5 4\ne 1 2\ne 2 4\ne 2 5\ne 4 5\n' >small.clq
printf '%s\n' '%%MatrixMarket matrix array integer general' '2 2' 1 2 3 4 >small.mtx
seq 50 >numbers.txt
commands=("clique small.clq" fins "heat --size=64 --sweeps=5" "integrate --steps=1e6"
  "mandelbrot --size=128" "matmul --n=256" "queens --n=10" "reaction --rows=32 --width=64 --steps=5"
  "spmv --rows=5000" "sweep --grid=6 --output=sweep.csv" "synthetic --items=200 --item-bytes=10K --wait=sleep"
  "transport --particles=1e4 --bins=100" "uts --tree=T3" "words numbers.txt")
# These two are built only with GMP.
if command -v rivno-det >/dev/null; then commands+=("det small.mtx" "bigdot --count=1000"); fi

for command in "${commands[@]}"; do
  read -ra words <<<"rivno-$command --json --reproducible"
  expect_status 0 "${words[@]}" <numbers.txt
  alone=$(jq -c .result out)
  expect_status 0 srun --nodes=4 --input=0 "${words[@]}" <numbers.txt
  [[ $(jq -c '.result, .run.ranks' out) == "$alone"$'\n'4 ]] || fail "$command gave $alone alone"
done
