#!/bin/sh
# usage: make_tapes.sh TAPE_WRITER DEPS
# Saves the memory of each runtime that is installed, as it runs a small workload, in the folder `tapes`.
set -eu
writer=$1 deps=$2 workloads=$(dirname "$0")/../workloads java_programs=$(dirname "$0")/hotspot/programs
rm -rf tapes.new
mkdir tapes.new
count=0
save() {
    command -v "$1" >/dev/null || return 0
    count=$((count + 1))
    TAPE=tapes.new/$count-$(basename "$1").tape "$writer" run -q -o "tapes.new/$count.rec" -- "$@" 0.5 >/dev/null
}

for node in node "$deps"/node-18/bin/node "$deps"/node-26/bin/node; do save "$node" "$workloads/mix.js"; done
for program in names.js wasm.js; do save "$deps"/node-24/bin/node "$(dirname "$0")/v8/programs/$program"; done
javac -d tapes.new "$workloads/Mix.java" "$java_programs/Callers.java" "$java_programs/Virtual.java"
for java in java "$deps"/jdk-25/bin/java; do save "$java" -cp tapes.new Mix; done
save "$deps"/jdk-24/bin/java -cp tapes.new Callers 100
save "$deps"/jdk-21/bin/java -cp tapes.new Virtual 100
for python in /usr/bin/python3 "$deps"/python-3.9/bin/python3 "$deps"/python-3.14/bin/python3; do
    save "$python" "$workloads/mix.py"
done
for escript in escript "$deps"/erlang-24/bin/escript; do
    save "$escript" "$(dirname "$0")/others/programs/calls.erl"
done
rm -rf tapes
mv tapes.new tapes
