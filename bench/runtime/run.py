"""libjitscope-rt beside compiler-rt 22.

Each program is compiled once by clang 22 at -O2 with -fprofile-generate, and linked once with each runtime.
The cost of a value is the CPU time of one call to __llvm_profile_instrument_target, loop included, with values
drawn evenly and in random order. Whole programs are timed from start to exit, writing the profile included.
The two runtimes take turns, and each figure is the best of five runs.
"""
import sys
from pathlib import Path
from typing import Callable, Tuple

from measure import BUILD, CACHE, WORKLOADS, Command, Usage, heading, row, run
from runtime import short_runs

FOLDER = CACHE / "runtime"
RUNS = 5
# Distinct values, and the least speed-up.
VALUE_TARGETS = {1: 1 / 1.3, 4: 3, 16: 5, 200: 5}
# Rounds of work, and the least speed-up.
PROGRAM_TARGETS = {"dispatch": (300, 2), "ast": (60, 1), "query": (120, 1), "sort": (150, 1)}


def build(source: Path) -> Tuple[Path, Path]:
    """Returns the program linked with our runtime, and with compiler-rt."""
    code, ours, theirs = (FOLDER / (source.stem + suffix) for suffix in (".o", "-jitscope", "-compiler-rt"))
    clang = ["clang-22", "-O2", "-fprofile-generate", "-pthread"]
    run([*clang, "-c", source, "-o", code])
    run([*clang, code, BUILD / "libjitscope-rt.a", "-o", ours])
    run([*clang, code, "-o", theirs])
    return ours, theirs


def compare(programs: Tuple[Path, Path], arguments: Command, cost: Callable[[Usage], float]) -> Tuple[float, float]:
    environment = {"LLVM_PROFILE_FILE": str(FOLDER / "run.profraw")}
    turns = [[run([program, *arguments], env=environment) for program in programs] for _ in range(RUNS)]
    return min(cost(ours) for ours, _ in turns), min(cost(theirs) for _, theirs in turns)


def speed(ratio: float, digits: int = 2) -> str:
    return f"{ratio:.{digits}f}x faster" if ratio >= 1 else f"{1 / ratio:.{digits}f}x slower"


def report(case: str, costs: Tuple[float, float], unit: str, target: float) -> None:
    ours, theirs = costs
    wanted = "no slower" if target == 1 else speed(target, 0) if target > 1 else f"at most {speed(target, 1)}"
    row(case, f"{ours:.2f} {unit}", f"{theirs:.2f} {unit}", speed(theirs / ours), wanted, theirs / ours >= target)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    heading("Value profiling, beside compiler-rt 22")
    programs = build(Path(__file__).with_name("record_values.c"))
    for threads in (1, 2):
        for distinct, target in VALUE_TARGETS.items():
            costs = compare(programs, [distinct, threads], lambda usage: float(usage.stdout))
            report(f"one of {distinct} values, {threads} thread{'s' * (threads > 1)}", costs, "ns", target)
    for name, (rounds, target) in PROGRAM_TARGETS.items():
        programs = build(WORKLOADS / f"{name}.c")
        if len({run([program], cwd=FOLDER).stdout for program in programs}) != 1:
            sys.exit(f"{name}.c gives another result with our runtime")
        report(f"{name}.c", compare(programs, [rounds], lambda usage: usage.cpu), "s", target)
    short_runs.main()


if __name__ == "__main__":
    main()
