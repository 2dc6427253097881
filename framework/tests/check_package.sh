#!/usr/bin/env bash
# Usage: check_package.sh SOURCE-DIR BUILD-DIR MPIEXEC [CMAKE-ARGUMENT...]
# Installs Rivno, moves the installation, and builds and runs the manual's code against it.
set -euo pipefail

source_dir=$1 build_dir=$2 mpiexec=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$build_dir" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/moved"
if grep -rF -e "$source_dir/" -e "$build_dir/" -e "$work/first" --include='*.cmake' "$work/moved"; then
  echo "the package names a folder that a user does not have"
  exit 1
fi

cp -r "$source_dir/framework/tests/package" "$work/user"
awk '/^```cpp/ { inside = 1; next } inside && /^```/ { exit } inside' "$source_dir/README.md" \
  >"$work/user/pi.cpp"
pages=(tutorial api migrating)
for page in "${pages[@]}"; do
  {
    grep '^#include' "$source_dir/docs/$page.md"
    awk '/^```cpp/ { inside = ++blocks > 1; next }
         /^```/ { inside = 0 }
         inside && /^struct/ { in_struct = 1 }
         inside && in_struct { print; in_struct = !/^};/; next }
         inside { body = body $0 "\n" }
         END { print "int main(int argc, char** argv) {\nrivno::Runtime runtime(argc, argv);\n" body "}" }' \
      "$source_dir/docs/$page.md"
  } >"$work/user/$page.cpp"
done
# No build type, so that the pages' assertions are checked.
cmake -S "$work/user" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/moved" "$@"
cmake --build "$work/build" --parallel 2

[[ $("$mpiexec" -n 3 "$work/build/pi" --balance=all-topo) == 3.14159 ]]
for page in "${pages[@]}"; do "$mpiexec" -n 3 "$work/build/$page"; done
if [[ -x $work/moved/bin/rivno ]]; then
  "$mpiexec" -n 2 "$work/moved/bin/rivno" trace -o "$work/flows.json" -- "$work/build/pi"
  [[ $("$work/moved/bin/rivno" flows "$work/flows.json" --csv) == 0,[1-9]* ]]
fi
if compgen -G "$work/moved/lib*/librivno_gpu.a" >/dev/null; then
  [[ $("$mpiexec" -n 2 "$work/build/squares") == 332833500 ]]
fi
if compgen -G "$work/moved/lib*/librivno_rns.a" >/dev/null; then
  [[ $("$work/build/residues") == 10000000000000000000000000000000000000009 ]]
fi
