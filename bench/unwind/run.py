"""The cost of whole stacks at the default rate, beside `perf record --call-graph dwarf` at the same rate.

The workload is bench/unwind/workload.py under Python 3.13. Its stacks have no frame pointers, and jitscope also reads
their Python frames, which perf does not. The slowdown is the median, over 41 turns, of the program's CPU time (which is
charged for the kernel's sampling) against that of a plain run in the same turn; a second plain run shows the noise. The
recorder's CPU time is that of the whole `jitscope run` less the program's own. It includes reading Python's 20 MB of
DWARF once, which weighs on the short run. Peak memory includes the closing summary.
"""
import statistics
import tempfile
from pathlib import Path

from measure import DEPS, JITSCOPE, ROOT, Command, heading, row, run

TURNS = 41
PYTHON: Command = [DEPS / "python/bin/python3.13", ROOT / "bench/unwind/workload.py"]
OURS: Command = [JITSCOPE, "run", "-o", "output", "--"]
PERF: Command = ["perf", "record", "-N", "-o", "output", "-F", 700, "--user-callchains", "--call-graph=dwarf", "--"]


def percent_whole(recording: Path) -> float:
    lines = run([JITSCOPE, "report", recording, "--format", "folded"]).stdout.splitlines()
    counts = [(line.startswith("_start;"), int(line.rpartition(" ")[2])) for line in lines]
    return 100 * sum(count for whole, count in counts if whole) / sum(count for _, count in counts)


class Run:
    def __init__(self, profiler: Command, rounds: int) -> None:
        with tempfile.TemporaryDirectory() as name:
            usage = run([*profiler, *PYTHON, rounds], Path(name))
            self.kilobytes = Path(name, "output").stat().st_size / 1000 if profiler else 0
            self.whole = percent_whole(Path(name, "output")) if profiler == OURS else 0.0
        self.cpu, self.peak_mb = float(usage.stdout), usage.peak_mb
        self.profiler_cpu = usage.cpu - self.cpu
        self.percent = 100 * self.profiler_cpu / self.cpu


def slowdown(rounds: int) -> None:
    turns = [[Run(profiler, rounds).cpu for profiler in (OURS, [], PERF, [])] for _ in range(TURNS)]
    ours, theirs, noise = (statistics.median(turn[i] / turn[1] for turn in turns) - 1 for i in (0, 2, 3))
    row("Slowdown of the program", f"{ours:.1%}", f"{theirs:.1%}; a plain run: {noise:.1%}", f"{ours:.1%}", "under 3%",
        ours < 0.03)


def costs(rounds: int) -> None:
    short, long, perf = Run(OURS, rounds), Run(OURS, 10 * rounds), Run(PERF, rounds)
    row("Stacks that are whole", f"{short.whole:.1f}%", "", f"{short.whole:.1f}%", "95%", short.whole >= 95)
    further = 100 * (long.profiler_cpu - short.profiler_cpu) / (long.cpu - short.cpu)
    row("Recorder's CPU for one busy thread",
        f"{short.percent:.1f}% of {short.cpu:.0f} s, {long.percent:.1f}% of {long.cpu:.0f} s",
        f"{perf.percent:.1f}% of {perf.cpu:.0f} s, before any unwinding", f"{further:.1f}% once started",
        "under 5%", long.percent < 5)
    ratio = perf.kilobytes / short.kilobytes
    row(f"Size of a recording of {short.cpu:.0f} s", f"{short.kilobytes:.0f} KB", f"{perf.kilobytes:.0f} KB",
        f"{ratio:.0f}x smaller", "20x", ratio >= 20)
    growth = long.peak_mb / short.peak_mb
    row("Recorder's memory at ten times the duration", f"{short.peak_mb:.0f} MB, then {long.peak_mb:.0f} MB",
        "", f"{growth:.2f}x", "about flat", growth < 1.25)


def main() -> None:
    trial_rounds = 100
    rounds_a_second = round(trial_rounds / Run([], trial_rounds).cpu)
    heading("Whole stacks")
    slowdown(rounds_a_second // 2)
    costs(4 * rounds_a_second)


if __name__ == "__main__":
    main()
