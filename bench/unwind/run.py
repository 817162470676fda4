"""The cost of whole stacks at the default rate, beside `perf record --call-graph dwarf` at the same rate.

The workload is bench/unwind/workload.py under Python 3.13, with its perf trampolines on in every run. Its
stacks are about 50 machine frames deep and have no frame pointers. The slowdown compares the least elapsed
time of nine runs each, taken in turn. The recorder's CPU time is that of the whole `jitscope run` less the
program's own, and its peak memory includes loading the recording for the closing summary.
"""
import tempfile
from pathlib import Path
from typing import Dict, List, Tuple

from measure import DEPS, JITSCOPE, ROOT, Command, Usage, heading, row, run

RUNS = 9
OURS: Command = [JITSCOPE, "run", "-o", "output", "--"]
PERF: Command = [
    "perf", "record", "--no-buildid-cache", "-o", "output", "-F", 1000, "--call-graph", "dwarf", "--"]


class Run:
    def __init__(self, profiler: Command, rounds: int) -> None:
        program: Command = [
            DEPS / "python/bin/python3.13", "-X", "perf", ROOT / "bench/unwind/workload.py", rounds]
        with tempfile.TemporaryDirectory() as name:
            self.usage: Usage = run([*profiler, *program], Path(name))
            self.file_size = Path(name, "output").stat().st_size if profiler else 0
            self.share_whole = whole_share(Path(name, "output")) if profiler == OURS else 0.0
        pid, elapsed, cpu = self.usage.stdout.split()
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
        self.elapsed, self.cpu = float(elapsed), float(cpu)

    def profiler_percent(self) -> float:
        return 100 * (self.usage.cpu - self.cpu) / self.cpu


def whole_share(recording: Path) -> float:
    lines = run([JITSCOPE, "report", recording, "--format", "folded"]).stdout.splitlines()
    counts = [(line.startswith("_start;"), int(line.rpartition(" ")[2])) for line in lines]
    return 100 * sum(count for whole, count in counts if whole) / sum(count for _, count in counts)


def slowdowns(rounds: int) -> Tuple[float, float]:
    profilers: Dict[str, Command] = {"none": [], "ours": OURS, "perf": PERF}
    times: Dict[str, List[float]] = {name: [] for name in profilers}
    for _ in range(RUNS):
        for name, profiler in profilers.items():
            times[name].append(Run(profiler, rounds).elapsed)
    alone = min(times["none"])
    return 100 * (min(times["ours"]) / alone - 1), 100 * (min(times["perf"]) / alone - 1)


def main() -> None:
    trial_rounds = 100
    rounds_a_second = round(trial_rounds / Run([], trial_rounds).cpu)
    heading("Whole stacks")
    ours, theirs = slowdowns(rounds_a_second)
    row("Slowdown of the program", f"{ours:.1f}%", f"{theirs:.1f}%", f"{ours:.1f}%", "under 3%", ours < 3)

    short, long, perf = Run(OURS,
                            4 * rounds_a_second), Run(OURS,
                                                      40 * rounds_a_second), Run(PERF, 4 * rounds_a_second)
    row("Stacks that are whole", f"{short.share_whole:.1f}%", "", f"{short.share_whole:.1f}%", "95%",
        short.share_whole >= 95)
    for case in (short, long):
        percent = case.profiler_percent()
        peer = f"{perf.profiler_percent():.1f}%, before any unwinding" if case is short else ""
        row(f"Recorder's CPU, of one busy thread's {case.cpu:.0f} s", f"{percent:.1f}%", peer,
            f"{percent:.1f}%", "under 5%", percent < 5)
    ratio = perf.file_size / short.file_size
    row(f"Size of a recording of {short.cpu:.0f} s", f"{short.file_size / 1e3:.0f} KB",
        f"{perf.file_size / 1e3:.0f} KB", f"{ratio:.0f}x smaller", "20x", ratio >= 20)
    growth = long.usage.peak_mb / short.usage.peak_mb
    row("Recorder's memory at ten times the duration",
        f"{short.usage.peak_mb:.0f} MB, then {long.usage.peak_mb:.0f} MB", "", f"{growth:.2f}x", "about flat",
        growth < 1.25)


if __name__ == "__main__":
    main()
