"""Whether every second is accounted for, and what that costs, beside `perf record --call-graph dwarf` at the same rate.

Run it as root. Each case is recorded as root, as an ordinary user, and as that user with perf_event_open refused.

Wall time: phases.c sleeps, waits for a lock, copies in the kernel and computes, in rounds of 100 ms for five seconds,
and times each phase. An error is the largest distance between a phase's share and its true share, in points. Where the
kernel's time has no stack, the copying is what has neither a stack nor a wait.

CPU time: the report's total is held against the kernel's count, for a shell loop and for short_lives.c, whose threads
or processes of 1 ms take half the time.

Cost: each figure is the median of its turns, with the tools taking turns. Time taken is what a busy thread sees missing
from the clock, less what it misses alone. The sleeping threads' cost is the CPU time of all of jitscope's processes
over ten seconds, with its start and its summary.
"""
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Callable, Dict, List

from measure import DEPS, JITSCOPE, PROGRAMS, Command, Usage, heading, row, run

AS_USER: Command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
WAYS: Dict[str, Command] = {"root": [], "user": AS_USER, "perf refused": [*AS_USER, "./refuse", "perf"]}
RATE = 700
PERF: Command = ["perf", "record", "-q", "-N", "-o", "perf.data", "-F", RATE, "--call-graph", "dwarf", "--"]
SHELL_LOOP = "for i in $(seq 2000); do /bin/true; done; times"
PACKAGES = DEPS / "npm/node_modules"
TSC: Command = ["node", PACKAGES / "typescript/lib/tsc.js", "--noEmit", "--allowJs", "--checkJs", "--target", "es2022",
                "--module", "node16", "--maxNodeModuleJsDepth", 9, PACKAGES / "eslint/lib/api.js"]


def record(folder: Path, way: str, command: Command, *flags: str) -> Usage:
    (folder / "jitscope.rec").unlink(missing_ok=True)
    return run([*WAYS[way], "./jitscope", "run", "-q", *flags, "--", *command], folder)


def seconds_by_function(folder: Path, *flags: str) -> Dict[str, float]:
    """The whole is under "all", and what has no stack in the program under "bare"."""
    report = json.loads(run([JITSCOPE, "report", "--format", "json", *flags], folder).stdout)
    seconds = {entry["name"]: entry["total"] / report["frequency"] for entry in report["rows"]}
    seconds["all"] = report["samples"] / report["frequency"]
    seconds["bare"] = seconds["all"] - seconds.get("_start", 0)
    return seconds


def perfs_seconds(folder: Path) -> "Counter[str]":
    """The same for perf's samples."""
    seconds: "Counter[str]" = Counter()
    for sample in run(["perf", "script", "-F", "comm,ip,sym", "--no-inline"], folder).stdout.strip().split("\n\n"):
        seconds.update({"all", *(line.split()[-1] for line in sample.splitlines()[1:])})
    return seconds


def truth_of(usage: Usage) -> Dict[str, float]:
    return {words[0]: float(words[1]) for words in map(str.split, usage.stdout.splitlines())}


# ---- Accuracy ----

def wall_shares(folder: Path) -> None:
    heading("Largest error of a share of wall time")
    truth = truth_of(run([*PERF, "./phases", 5], folder))
    seen = perfs_seconds(folder)["all"] / RATE / sum(truth.values())
    for way in WAYS:
        truth = truth_of(record(folder, way, ["./phases", 5], "--wall"))
        seconds = seconds_by_function(folder, "--thread", "phases")
        if seconds.get("[kernel]", 0) > truth["copies"] / 2:
            seconds["copies"] = seconds.get("copies", 0) + seconds["bare"]
        error = max(abs(100 * seconds.get(name, 0) / seconds["all"] - 100 * true / sum(truth.values()))
                    for name, true in truth.items())
        row(way, f"{error:.1f} points", f"perf sees {seen:.0%} of the time", "", "3 points", error <= 3)


def time_of_shell(usage: Usage) -> float:
    return sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(r"(\d+)m([\d.]+)s", usage.stdout))


def cpu_totals(folder: Path) -> None:
    heading("CPU time, against the kernel's count")
    shell: Command = ["bash", "-c", SHELL_LOOP]
    counted = time_of_shell(run([*PERF, *shell], folder))
    theirs = perfs_seconds(folder)["all"] / RATE / counted
    for way in WAYS:
        counted = time_of_shell(record(folder, way, shell))
        ours = seconds_by_function(folder)["all"] / counted
        row(f"Shell loop, {way}", f"{ours:.1%}", f"{theirs:.1%}", "", "within 5%", abs(ours - 1) <= 0.05)
    for kind in ("threads", "processes"):
        command: Command = ["./short_lives", kind, 2000, 1000]
        truth, samples = truth_of(run([*PERF, *command], folder)), perfs_seconds(folder)
        peer = f"{samples['all'] / RATE / truth['all']:.1%}; their share {samples['short_work'] / samples['all']:.1%}"
        for way in WAYS:
            truth, seconds = truth_of(record(folder, way, command)), seconds_by_function(folder)
            ours = seconds["all"] / truth["all"]
            share = seconds["short_work"] / (seconds["short_work"] + seconds["long_work"])
            row(f"{kind.title()} of 1 ms, {way}", f"{ours:.1%}; their share {share:.1%}", peer, "",
                "within 5%; 45 to 55%", abs(ours - 1) <= 0.05 and abs(share - 0.5) <= 0.05)


# ---- Cost ----

def medians(folder: Path, command: Command, turns: int, figure: Callable[[Usage], float]) -> List[float]:
    """Alone, under jitscope and under perf."""
    wrappers: List[Command] = [[], [JITSCOPE, "run", "-q", "-F", RATE, "--"], PERF]
    figures = [[figure(run([*wrapper, *command], folder, check=False)) for wrapper in wrappers] for _ in range(turns)]
    return [statistics.median(column) for column in zip(*figures)]


def cost(folder: Path) -> None:
    heading("Cost to the program")
    alone, ours, theirs = medians(folder, [PROGRAMS / "pauses"], 9, lambda usage: float(usage.stdout))
    row("Time taken from a busy thread", f"{ours - alone:.2%}", f"{theirs - alone:.2%}", "", "no more", ours <= theirs)
    alone, ours, theirs = medians(folder, ["/usr/bin/time", "-q", "-f", "%U %S", "-o", "own", *TSC], 15,
                                  lambda _: sum(map(float, (folder / "own").read_text().split())))
    row("tsc's CPU time", f"{ours / alone - 1:+.1%}", f"{theirs / alone - 1:+.1%}", "", "no more", ours <= theirs)
    for case, mode, count in ("Starting a thread", "starts", 20000), ("Two context switches", "turns", 200000):
        alone, ours, theirs = medians(folder, [PROGRAMS / "switches", mode, count], 9,
                                      lambda usage: float(usage.stdout))
        row(f"{case} ({alone:.1f} µs alone)", f"{ours:.1f} µs", f"{theirs:.1f} µs", "", "no more", ours <= theirs)


def sleepers(folder: Path) -> None:
    heading("--wall and threads that sleep")
    alone = run(["./sleepers", 1000, 10000], folder).cpu
    for way in WAYS:
        share = (record(folder, way, ["./sleepers", 1000, 10000], "--wall").cpu - alone) / 10
        row(f"1,000 threads, {way}", f"{share:.1%} of a core", "", "", "under 10%", share < 0.1)
    sizes = []
    for seconds in (10, 40):
        record(folder, "root", ["./sleepers", 1000, seconds * 1000], "--wall")
        sizes.append((folder / "jitscope.rec").stat().st_size)
    row("The file, after 10 s and after 40 s", f"{sizes[0] // 1000} KB and {sizes[1] // 1000} KB", "",
        f"{(sizes[1] - sizes[0]) / 1000:.0f} bytes more for each thread", "next to nothing", sizes[1] < 2 * sizes[0])


def main() -> None:
    if os.geteuid() != 0:
        print("\nbench/accounting compares root with an ordinary user, so it is left out; run it as root.")
        return
    with tempfile.TemporaryDirectory(prefix="jitscope-bench-") as name:
        folder = Path(name)
        folder.chmod(0o777)
        for program in (JITSCOPE, *(PROGRAMS / word for word in ("phases", "short_lives", "sleepers", "refuse"))):
            shutil.copy(program, folder)
        for part in wall_shares, cpu_totals, cost, sleepers:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(folder)


if __name__ == "__main__":
    main()
