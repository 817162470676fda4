"""The timer sampler against the perf sampler, crowds of threads and processes, and import against perf's own tools.

Slowdown is the wall time of minijit's own run, as the least of five that alternate with plain runs. Shares are those of
churn's three functions at one address, against the CPU time that churn measures. In a crowd each thread or child runs
its own JIT function for 10 ms. Import is timed, in CPU seconds, against `perf inject --jit` and `perf report` on the
same file.
"""
import json
import tempfile
from pathlib import Path

from measure import BUILD, JITSCOPE, PROGRAMS, Command, Usage, heading, row, run

SAMPLERS = ("perf", "timer")
ROUNDS = 5
DUMP_ONLY = {"CHURN_OUT": "dump"}


def record(folder: Path, sampler: str, command: Command) -> Usage:
    return run([JITSCOPE, "run", "-q", "--sampler", sampler, "--", *command], folder, DUMP_ONLY)


def generated_code(folder: Path) -> dict[str, int]:
    rows = json.loads(run([JITSCOPE, "report", "--format", "json"], folder).stdout)["rows"]
    return {entry["name"]: entry["self"] for entry in rows if entry["self"] and entry["kind"] != "native"
            and entry["kind"] != "inlined"}


def slowdown(folder: Path) -> None:
    timed: Command = ["bash", "-c", f"TIMEFORMAT=%R; time {BUILD / 'minijit'}"]
    times: dict[str, list[float]] = {name: [] for name in ("plain", *SAMPLERS)}
    for _ in range(ROUNDS):
        for name, seconds in times.items():
            usage = run(timed) if name == "plain" else record(folder, name, timed)
            seconds.append(next(float(line) for line in usage.stderr.splitlines() if line[0].isdigit()))
    plain, timer = min(times["plain"]), min(times["timer"])
    row("Slowdown under the timer", f"{timer:.3f} s", f"alone {plain:.3f} s, perf sampler {min(times['perf']):.3f} s",
        f"{timer / plain - 1:+.1%}", "under 3%", timer / plain < 1.03)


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
    row(f"{count} {mode}, {sampler} sampler", f"{len(counts)} functions, {sum(counts.values())} samples", "",
        f"{unnamed} unnamed", "none", unnamed == 0)


def importing(folder: Path) -> None:
    env = {**DUMP_ONLY, "HOME": str(folder)}
    run(["perf", "record", "-o", "perf.data", "-k", 1, "--call-graph", "dwarf", "--", PROGRAMS / "churn", "many", 2000,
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
        slowdown(folder)
        shares(folder)
        for sampler in SAMPLERS:
            crowd(folder, "threads", 500, sampler)
            crowd(folder, "children", 1000, sampler)
        importing(folder)


if __name__ == "__main__":
    main()
