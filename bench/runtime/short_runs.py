"""usage: short_runs.py [CASE...]

What a short process costs when it merges its profile into a %m file, beside compiler-rt 22.

Each program is position-independent, is compiled once by clang 22, and is linked once with each runtime. The cost is
the CPU time of the whole process. The two runtimes take turns, and the result is the median of their ratios. A
first run finds no file. A later run finds that of the runs before it. With new input, each run executes other
functions than the last.
"""
import os
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import measure
from llvm import programs

FOLDER = measure.CACHE / "runtime/short"
IR, COVERAGE = ["-fprofile-generate"], ["-fprofile-instr-generate", "-fcoverage-mapping"]
BIG_UNITS = 10
TINY = """
static int twice(int number) { return 2 * number; }
int (*volatile operation)(int) = twice;
int main(void) { return operation(0); }
"""


@dataclass
class Case:
    title: str
    describe: Callable[[], programs.Program]
    flags: Sequence[str]
    runs: int
    arguments: Sequence[str] = ()
    takes_seed: bool = False


def tiny() -> programs.Program:
    return programs.Program("tiny", [programs.cached(FOLDER / "tiny.c", lambda path: path.write_text(TINY))], [])


def big() -> programs.Program:
    def generate(folder: Path) -> None:
        folder.mkdir()
        measure.run([sys.executable, measure.ROOT / "bench/profile/big_program.py", folder])

    folder = programs.cached(FOLDER / "big-sources", generate)
    return programs.Program("big", [folder / "main.c", *(folder / f"u{unit}.c" for unit in range(BIG_UNITS))], ["-O0"])


def idle() -> programs.Program:
    """The same, with each function that runs called only once, so that little but the profile is left to pay for."""
    program = big()
    main, *units = program.sources
    text = main.read_text().replace("calls = 1u << mix(i) % 9", "calls = 1")
    return programs.Program("idle", [programs.cached(FOLDER / "idle.c", lambda path: path.write_text(text)), *units],
                            program.flags)


CASES = [
    Case("two functions", tiny, IR, 1000),
    Case("two functions, coverage", tiny, COVERAGE, 1000),
    Case("Lua", programs.lua, IR, 500, ["-e", "x = ('ab'):rep(9):upper()"]),
    Case("Lua, coverage", programs.lua, COVERAGE, 500, ["-e", "x = ('ab'):rep(9):upper()"]),
    Case("jsonnet (C++)", programs.jsonnet, IR, 200, [str(measure.WORKLOADS / "bench.jsonnet"), "0"]),
    Case("20,000 functions", big, IR, 100, takes_seed=True),
    Case("20,000 functions, called once", idle, IR, 100, takes_seed=True),
    Case("20,000 functions, coverage", idle, COVERAGE, 100, takes_seed=True),
]


def build(case: Case) -> list[Path]:
    """Returns the program linked with our runtime, and with compiler-rt."""
    builds = programs.Builds(case.describe(), "22")

    def compile_into(folder: Path) -> None:
        folder.mkdir()
        builds.compile([*case.flags, "-fPIE"], folder)

    folder = programs.cached(FOLDER / (builds.folder.name + "".join(case.flags)), compile_into)
    link: measure.Command = ["clang++-22", "-pie", *case.flags, *sorted(folder.glob("*.o")), "-Wl,--as-needed"]
    measure.run([*link, measure.BUILD / "libjitscope-rt.a", "-o", folder / "jitscope"])
    measure.run([*link, "-o", folder / "compiler-rt"])
    return [folder / "jitscope", folder / "compiler-rt"]


def pool_of(program: Path) -> Path:
    return program.with_suffix(".pool")


def cpu_time(program: Path, arguments: Sequence[str]) -> float:
    environment = {"LLVM_PROFILE_FILE": str(pool_of(program) / "%m.profraw")}
    # compiler-rt warns that it has no room for the values of the largest program.
    silence = [(os.POSIX_SPAWN_OPEN, stream.fileno(), os.devnull, os.O_WRONLY, 0)
               for stream in (sys.stdout, sys.stderr)]
    words = [str(program), *arguments]
    _, status, usage = os.wait4(os.posix_spawn(program, words, environment, file_actions=silence), 0)
    if status != 0:
        sys.exit(f"{program} failed with wait status {status}")
    return float(usage.ru_utime + usage.ru_stime)


def compare(case: Case, pair: Sequence[Path], kind: str) -> None:
    times: dict[Path, list[float]] = {program: [] for program in pair}
    for run in range(case.runs):
        seed = [str(run if kind == "new input" else 0)] if case.takes_seed else []
        for program in pair[::-1] if run % 2 else pair:
            if run == 0 or kind == "first run":
                shutil.rmtree(pool_of(program), ignore_errors=True)
                pool_of(program).mkdir()
            times[program].append(cpu_time(program, [*case.arguments, *seed]))
    ours, theirs = (1000 * statistics.median(times[program]) for program in pair)
    ratio = statistics.median(a / b for a, b in zip(*times.values()))
    measure.row(f"{case.title}, {kind}", f"{ours:.2f} ms", f"{theirs:.2f} ms", f"{ratio:.2f}x the time", "no slower",
                ratio <= 1)


def main() -> None:
    measure.heading("A short process with %m, beside compiler-rt 22")
    for case in CASES:
        if sys.argv[1:] and case.title not in sys.argv[1:]:
            continue
        pair = build(case)
        for kind in ["first run", "later run", *["new input"] * case.takes_seed]:
            compare(case, pair, kind)


if __name__ == "__main__":
    main()
