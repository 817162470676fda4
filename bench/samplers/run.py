"""The timer sampler against the perf sampler, crowds of threads and processes, and import against perf's own tools.

Time taken is what a busy thread with a 50 KB stack sees missing from the clock at the default rate, less what it misses
alone, as the median of nine turns. It leaves out what sampling does to the caches, but shows differences that the noise
in whole runs hides. Shares are those of churn's three functions at one address, against the CPU time that churn
measures. In a crowd each thread or child runs its own JIT function for 10 ms. Import is timed, in CPU seconds, against
`perf inject --jit` and `perf report` on the same file.
"""
import json
import statistics
import tempfile
from pathlib import Path

from measure import JITSCOPE, PROGRAMS, Command, Usage, heading, row, run

SAMPLERS = ("perf", "timer")
TURNS = 9
DWARF_STACKS = ("--call-graph", "dwarf", "--user-callchains")
DUMP_ONLY = {"CHURN_OUT": "dump"}


def record(folder: Path, sampler: str, command: Command) -> Usage:
    return run([JITSCOPE, "run", "-q", "--sampler", sampler, "--", *command], folder, DUMP_ONLY)


def generated_code(folder: Path) -> dict[str, int]:
    rows = json.loads(run([JITSCOPE, "report", "--format", "json"], folder).stdout)["rows"]
    return {entry["name"]: entry["self"] for entry in rows
            if entry["self"] and entry["kind"] in ("jit", "unnamed", "ambiguous")}


def time_taken(folder: Path) -> None:
    program = PROGRAMS / "pauses"
    perf: Command = ["perf", "record", "-N", "-o", "perf.data", "-F", 700, *DWARF_STACKS, "--", program]
    turns = [[run([program]), run(perf, folder), *(record(folder, sampler, [program]) for sampler in SAMPLERS)]
             for _ in range(TURNS)]
    alone, theirs, *ours = (statistics.median(float(usage.stdout) for usage in usages) for usages in zip(*turns))
    for sampler, paused in zip(SAMPLERS, ours):
        row(f"Time taken from a thread, {sampler} sampler", f"{paused - alone:.1%}",
            f"perf with DWARF stacks: {theirs - alone:.1%}", f"{paused - alone:.1%}", "under 3%", paused - alone < 0.03)


def worst_error(folder: Path, sampler: str) -> float:
    printed = record(folder, sampler, [PROGRAMS / "churn", "reuse", 50, 4000]).stdout
    counts = generated_code(folder)
    truth = (line.split()[1:] for line in printed.splitlines() if line.startswith("TRUTH"))
    return max(abs(100 * counts.get(name, 0) / sum(counts.values()) - float(share)) for name, share in truth)


def shares(folder: Path) -> None:
    timer, perf = worst_error(folder, "timer"), worst_error(folder, "perf")
    row("Worst share under the timer", f"{timer:.1f} points off", f"perf sampler {perf:.1f}", f"{timer:.1f} points",
        "within 5", timer <= 5)


def crowd(folder: Path, mode: str, count: int, sampler: str) -> None:
    for pid in record(folder, sampler, [PROGRAMS / "crowd", mode, count, 10]).stdout.split():
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    counts = generated_code(folder)
    unnamed = sum(counts.pop(name) for name in list(counts) if name.startswith("["))
    row(f"{count} {mode}, {sampler} sampler", f"{len(counts)} functions, {sum(counts.values()):.0f} samples", "",
        f"{unnamed} unnamed", "none", unnamed == 0)


def importing(folder: Path) -> None:
    env = {**DUMP_ONLY, "HOME": str(folder)}
    run(["perf", "record", "-o", "perf.data", "-k", 1, *DWARF_STACKS, "--", PROGRAMS / "churn", "many", 2000,
         2000], folder, env)
    ours = run([JITSCOPE, "import"], folder, env).cpu
    theirs = (run(["perf", "inject", "--jit", "-i", "perf.data", "-o", "injected.data"], folder, env).cpu +
              run(["perf", "report", "--stdio", "--no-inline", "-i", "injected.data"], folder, env).cpu)
    row("Import, 2000 functions with DWARF stacks", f"{ours:.2f} s", f"perf inject and report {theirs:.2f} s",
        f"{theirs / ours:.1f}x", "faster", ours < theirs)


def main() -> None:
    heading("Samplers and import")
    with tempfile.TemporaryDirectory(prefix="jitscope-bench-") as name:
        folder = Path(name)
        time_taken(folder)
        shares(folder)
        for sampler in SAMPLERS:
            crowd(folder, "threads", 500, sampler)
            crowd(folder, "children", 1000, sampler)
        importing(folder)


if __name__ == "__main__":
    main()
