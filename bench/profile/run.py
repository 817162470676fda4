"""`jitscope profdata merge` beside `llvm-profdata-22 merge` at the same number of threads, and beside `cat`.

Most inputs come from big_program.py (80,000 functions) built by clang 22 with -fprofile-generate: 150
runs of the whole program; one run each of 100 programs linked from 4 of its 40 units, and of 40 programs
of one unit each, which share only the 258 functions around main; and 20 indexed files of one run each.
The others come from jsonnet (C++, 1,600 functions), built for coverage and run on 150 of its own tests.
All are read from the page cache. Times are user plus system CPU: jitscope's and cat's are the best of 11 runs, and
LLVM's the best of 5, or of 1 for the 150 large runs. The gain from two threads is in wall time, the median of 21 turns.
Every row beside LLVM first checks that both tools arrive at the same counters.
"""
import os
import random
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, Sequence, Union

import measure
from llvm import programs

DATA = measure.CACHE / "profile"
LLVM = "llvm-profdata-22"
CLANG = ["clang-22", "-O0", "-fprofile-generate", "-mllvm", "-vp-counters-per-site=4", "-Qunused-arguments"]
COVERAGE_CLANG = ["clang++-22", "-O0", "-w", "-fprofile-instr-generate", "-fcoverage-mapping"]
RUNS, BINARIES, UNITS_PER_BINARY, INDEXED = 150, 100, 4, 20
UNITS = range(40)
OURS = measure.BUILD / "jitscope-profdata"
TRIES, PEER_TRIES, TURNS = 11, 5, 21
TIMES_LLVM, TIMES_CAT = 6, 2


def call(*command: Union[str, int, Path]) -> None:
    subprocess.run([str(word) for word in command], check=True)


def cached(name: str, make: Callable[[Path], None]) -> Path:
    folder, done = DATA / name, DATA / f"{name}.done"
    if not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder)
        done.touch()
    return folder


def compile_all(compiler: Sequence[str], sources: Sequence[Path], folder: Path) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source: call(*compiler, "-c", source, "-o", folder / f"{source.stem}.o"), sources))


def compile_units(folder: Path) -> None:
    call(sys.executable, Path(__file__).with_name("big_program.py"), folder)
    compile_all(CLANG, list(folder.glob("*.c")), folder)


def profile_programs(folder: Path, unit_lists: Sequence[Sequence[int]], runs: int) -> None:
    """Links a program from each list of units, and runs it."""
    objects = cached("objects", compile_units)
    program = objects / "program"
    for number, units in enumerate(unit_lists):
        call(*CLANG, objects / "main.o", *(objects / f"u{unit}.o" for unit in units), "-o", program)
        for seed in range(number * runs + 1, (number + 1) * runs + 1):
            subprocess.run([program, str(seed)], env={"LLVM_PROFILE_FILE": str(folder / f"{seed}.profraw")})


def runs_folder() -> Path:
    return cached("runs", lambda folder: profile_programs(folder, [UNITS], RUNS))


def related_folder() -> Path:
    chooser = random.Random(1)
    subsets = [chooser.sample(UNITS, UNITS_PER_BINARY) for _ in range(BINARIES)]
    return cached("related", lambda folder: profile_programs(folder, subsets, 1))


def unrelated_folder() -> Path:
    return cached("unrelated", lambda folder: profile_programs(folder, [[unit] for unit in UNITS], 1))


def index_runs(folder: Path, raw: Path) -> None:
    for seed in range(1, INDEXED + 1):
        call(LLVM, "merge", raw / f"{seed}.profraw", "-o", folder / f"{seed}.profdata")


def indexed_folder() -> Path:
    return cached("indexed", lambda folder: index_runs(folder, runs_folder()))


def build_jsonnet(folder: Path) -> None:
    library, root = programs.jsonnet(), programs.package("jsonnet")
    sources = [source for source in library.sources if source.suffix == ".cpp"]
    compile_all([*COVERAGE_CLANG, *library.flags, *library.package_flags],
                [*sources, root / "cmd/jsonnet.cpp", root / "cmd/utils.cpp"], folder)
    call(*COVERAGE_CLANG, *folder.glob("*.o"), "-o", folder / "jsonnet")


def run_jsonnet_tests(folder: Path) -> None:
    program = cached("jsonnet-objects", build_jsonnet) / "jsonnet"
    tests = sorted((programs.package("jsonnet") / "test_suite").glob("*.jsonnet"))
    for number, test in enumerate(tests[:RUNS], 1):
        # Many of the tests are of errors, so the exit status says nothing.
        subprocess.run([program, test], env={"LLVM_PROFILE_FILE": str(folder / f"{number}.profraw")},
                       capture_output=True)


def jsonnet_runs_folder() -> Path:
    return cached("jsonnet-runs", run_jsonnet_tests)


def jsonnet_indexed_folder() -> Path:
    return cached("jsonnet-indexed", lambda folder: index_runs(folder, jsonnet_runs_folder()))


def merge(threads: int, *paths: Path) -> measure.Usage:
    return measure.run([OURS, "merge", "-j", threads, "-o", DATA / "ours.profdata", *paths])


def quickest(usages: Iterable[measure.Usage]) -> measure.Usage:
    return min(usages, key=lambda usage: usage.cpu)


def ours(threads: int, *paths: Path) -> measure.Usage:
    return quickest(merge(threads, *paths) for _ in range(TRIES))


def counters_of(profile: Path) -> str:
    return measure.run([LLVM, "show", "--all-functions", "--counts", profile]).stdout


def describe(usage: measure.Usage) -> str:
    return f"{1000 * usage.cpu:.0f} ms, {usage.peak_mb:.0f} MB"


def beside_llvm(case: str, path: Path, threads: int = 1, peer_tries: int = PEER_TRIES) -> None:
    mine = ours(threads, path)
    peer = measure.best_of(peer_tries, [LLVM, "merge", "-j", threads, "-o", DATA / "peer.profdata", path])
    if counters_of(DATA / "ours.profdata") != counters_of(DATA / "peer.profdata"):
        sys.exit(f"{case}: the two tools' counters differ")
    ratio = peer.cpu / mine.cpu
    measure.row(case, describe(mine), describe(peer), f"{ratio:.1f}x", f"{TIMES_LLVM}x, no more memory",
                ratio >= TIMES_LLVM and mine.peak_mb <= peer.peak_mb)


def beside_cat(case: str, folder: Path) -> None:
    cat: measure.Command = ["sh", "-c", 'exec cat "$@" > /dev/null', "sh", *sorted(folder.iterdir())]
    turns = [(merge(1, folder), measure.run(cat)) for _ in range(TRIES)]
    mine, peer = quickest(turn[0] for turn in turns), quickest(turn[1] for turn in turns)
    ratio = mine.cpu / peer.cpu
    measure.row(f"{case}, beside cat", describe(mine), f"{1000 * peer.cpu:.0f} ms", f"{ratio:.2f}x the time",
                f"at most {TIMES_CAT}x", ratio <= TIMES_CAT)


def scaling(runs: Path) -> None:
    turns = [[merge(threads, runs) for threads in (1, 2)] for _ in range(TURNS)]
    one, two = (statistics.median(usage.wall for usage in usages) for usages in zip(*turns))
    measure.row(f"{RUNS} runs, two threads against one", f"{two:.2f} s wall", f"{one:.2f} s wall",
                f"{one / two:.2f}x", "1.5x", one / two >= 1.5)
    few, many = ours(1, runs), ours(1, *[runs] * 10)
    time, memory = many.cpu / few.cpu, many.peak_mb / few.peak_mb
    measure.row(f"{10 * RUNS} runs against {RUNS}", describe(many), describe(few),
                f"{time:.1f}x the time, {memory:.2f}x the memory", "10x, the same memory",
                time <= 10 and memory <= 1.05)


def main() -> None:
    runs, related, unrelated, indexed = runs_folder(), related_folder(), unrelated_folder(), indexed_folder()
    jsonnet_runs, jsonnet_indexed = jsonnet_runs_folder(), jsonnet_indexed_folder()

    measure.heading("Merging profiles, beside llvm-profdata-22")
    beside_cat(f"{RUNS} runs of one binary", runs)
    beside_llvm(f"{RUNS} runs of one binary", runs, peer_tries=1)
    beside_llvm(f"{RUNS} runs of one binary, two threads", runs, threads=2, peer_tries=1)
    beside_llvm(f"{BINARIES} binaries that share libraries", related)
    beside_llvm(f"{len(UNITS)} binaries that share little", unrelated)
    beside_llvm(f"{INDEXED} indexed files", indexed)
    beside_llvm("One raw file", runs / "1.profraw")
    beside_cat(f"jsonnet, {RUNS} runs", jsonnet_runs)
    beside_llvm(f"jsonnet, {RUNS} runs", jsonnet_runs)
    beside_llvm(f"jsonnet, {INDEXED} indexed files", jsonnet_indexed)
    beside_llvm("jsonnet, one raw file", jsonnet_runs / "1.profraw")
    scaling(runs)


if __name__ == "__main__":
    main()
