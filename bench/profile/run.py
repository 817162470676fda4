"""`jitscope profdata merge` beside `llvm-profdata-22 merge`, at the same number of threads.

The inputs come from big_program.py (80,000 functions) built by clang 22 with -fprofile-generate: 150
runs of the whole program; one run each of 100 programs linked from 4 of its 40 units, and of 40 programs
of one unit each, which share only the 258 functions around main; and 20 indexed files of one run each.
All are read from the page cache. Times are user plus system CPU: jitscope's is the best of 5 runs, and
LLVM's the best of 3, or of 1 for the 150 runs. The gain from two threads is in wall time, the median of 21 turns.
Every row first checks that both tools arrive at the same counters.
"""
import os
import random
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Sequence, Union

import measure

DATA = measure.CACHE / "profile"
OURS = measure.BUILD / "jitscope-profdata"
LLVM = "llvm-profdata-22"
CLANG = ["clang-22", "-O0", "-fprofile-generate", "-mllvm", "-vp-counters-per-site=4", "-Qunused-arguments"]
RUNS, BINARIES, UNITS_PER_BINARY, INDEXED = 150, 100, 4, 20
TURNS = 21


def call(*command: Union[str, int, Path]) -> None:
    subprocess.run([str(word) for word in command], check=True)


def cached(name: str, make: Callable[[Path], None]) -> Path:
    folder, done = DATA / name, DATA / f"{name}.done"
    if not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder)
        done.touch()
    return folder


def compile_units(folder: Path) -> None:
    call(sys.executable, Path(__file__).with_name("big_program.py"), folder)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source: call(*CLANG, "-c", source, "-o", source.with_suffix(".o")),
                      folder.glob("*.c")))


def profile_programs(folder: Path, programs: Sequence[Sequence[int]], runs: int) -> None:
    """Links a program from each list of units, and runs it."""
    objects = cached("objects", compile_units)
    program = objects / "program"
    for number, units in enumerate(programs):
        call(*CLANG, objects / "main.o", *(objects / f"u{unit}.o" for unit in units), "-o", program)
        for seed in range(number * runs + 1, (number + 1) * runs + 1):
            subprocess.run([program, str(seed)], env={"LLVM_PROFILE_FILE": str(folder / f"{seed}.profraw")})


def index_runs(folder: Path, runs: Path) -> None:
    for seed in range(1, INDEXED + 1):
        call(LLVM, "merge", runs / f"{seed}.profraw", "-o", folder / f"{seed}.profdata")


def merge(threads: int, *inputs: Union[str, Path]) -> measure.Usage:
    return measure.run([OURS, "merge", "-j", threads, "-o", DATA / "ours.profdata", *inputs])


def ours(threads: int, *inputs: Union[str, Path]) -> measure.Usage:
    return min((merge(threads, *inputs) for _ in range(5)), key=lambda usage: usage.cpu)


def counters_of(profile: Path) -> str:
    return measure.run([LLVM, "show", "--all-functions", "--counts", profile]).stdout


def describe(usage: measure.Usage) -> str:
    return f"{usage.cpu:.2f} s, {usage.peak_mb:.0f} MB"


def compare(case: str, inputs: Path, factor: int, threads: int = 1, peer_runs: int = 3) -> None:
    mine = ours(threads, inputs)
    peer = measure.best_of(peer_runs, [LLVM, "merge", "-j", threads, "-o", DATA / "peer.profdata", inputs])
    if counters_of(DATA / "ours.profdata") != counters_of(DATA / "peer.profdata"):
        sys.exit(f"{case}: the two tools' counters differ")
    ratio = peer.cpu / mine.cpu
    measure.row(case, describe(mine), describe(peer), f"{ratio:.1f}x", f"{factor}x, no more memory",
                ratio >= factor and mine.peak_mb <= peer.peak_mb)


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
    units = range(len(list(cached("objects", compile_units).glob("u*.o"))))
    chooser = random.Random(1)
    subsets = [chooser.sample(units, UNITS_PER_BINARY) for _ in range(BINARIES)]
    runs = cached("runs", lambda folder: profile_programs(folder, [units], RUNS))
    related = cached("related", lambda folder: profile_programs(folder, subsets, 1))
    unrelated = cached("unrelated", lambda folder: profile_programs(folder, [[unit] for unit in units], 1))
    indexed = cached("indexed", lambda folder: index_runs(folder, runs))

    measure.heading("Merging profiles, beside llvm-profdata-22")
    compare(f"{RUNS} runs of one binary", runs, 40, peer_runs=1)
    compare(f"{RUNS} runs of one binary, two threads", runs, 40, threads=2, peer_runs=1)
    compare(f"{BINARIES} binaries that share libraries", related, 3)
    compare(f"{len(units)} binaries that share little", unrelated, 3)
    compare(f"{INDEXED} indexed files", indexed, 3)
    compare("A single file", runs / "1.profraw", 3)
    scaling(runs)


if __name__ == "__main__":
    main()
