#!/bin/sh
# usage: make_seeds.sh FOLDER
# Records small perf.data files of each layout, for the fuzzer to start from.
set -eu
mkdir -p "$1"
cd "$1"
record() { perf record -q -N --no-bpf-event --user-callchains -e page-faults/period=20/u "$@" -- true; }
record -o events.data -k 1 -g -e cpu-clock:u
record -o compressed.data -z --call-graph dwarf,64
record -o - --call-graph dwarf,64 -R >piped.data
record -o group.data --no-inherit -e '{page-faults/period=20/u,task-clock:u}:S'
rm -f ./*.old
