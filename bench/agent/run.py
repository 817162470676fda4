"""What it costs a JIT to report a function.

The function has 200 bytes, 10 line rows and an address of its own. The figure is the reporting thread's CPU time,
in the kernel too, averaged over 100,000 functions (100 million calls when nothing listens); it is the best of seven
runs that take turns with the peer's. One peer is an empty function in a shared library. The other writes the same
jitdump records with one `write` each, to the same folder.
"""
import tempfile
from pathlib import Path
from typing import Dict, Tuple

from measure import JITSCOPE, PROGRAMS, Command, heading, row, run

REPORT = PROGRAMS / "bench_report"
FUNCTIONS, IDLE_CALLS, RUNS = 100_000, 100_000_000, 7
NO_SINK, RUN_SINK, JITDUMP_SINK = 0, 1, 8

# A command, the sinks to ask for, and the sinks that must still be on when it ends.
CASES: Dict[str, Tuple[Command, str, int]] = {
    "empty": ([REPORT, "empty", IDLE_CALLS], "", NO_SINK),
    "idle": ([REPORT, "library", IDLE_CALLS], "", NO_SINK),
    "write": ([REPORT, "write", FUNCTIONS], "", NO_SINK),
    "run": ([JITSCOPE, "run", "--", REPORT, "library", FUNCTIONS], "", RUN_SINK),
    "jitdump": ([REPORT, "library", FUNCTIONS], "jitdump", JITDUMP_SINK),
}


def nanoseconds(command: Command, sinks: str, expected_sinks: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        cost, sinks_on = run(command, Path(folder), {"JITSCOPE_SINKS": sinks, "JITDUMPDIR": folder}).stdout.split()
    assert int(sinks_on) == expected_sinks
    return float(cost)


def main() -> None:
    rounds = [{name: nanoseconds(*case) for name, case in CASES.items()} for _ in range(RUNS)]
    best = {name: min(costs[name] for costs in rounds) for name in CASES}
    heading("Reporting a function through libjitscope")
    slowdown = best["idle"] / best["empty"]
    row("nothing listening", f"{best['idle']:.1f} ns", f"empty call: {best['empty']:.1f} ns", f"{slowdown:.2f}x",
        "at most 2x", slowdown <= 2)
    for name, title, target in (("run", "to `jitscope run`", 8), ("jitdump", "to a jitdump", 4)):
        speedup = best["write"] / best[name]
        row(title, f"{best[name]:.0f} ns", f"one write per record: {best['write']:.0f} ns", f"{speedup:.1f}x faster",
            f"{target}x faster", speedup >= target)


if __name__ == "__main__":
    main()
