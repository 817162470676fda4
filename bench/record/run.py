"""Recording JIT code, beside `perf record -k 1`, `perf inject --jit` and `perf report`.

The workload is tests/workloads/churn.c, a JIT that measures its own time in each function; an error is the largest
distance, in percentage points, between a function's share of the JIT samples and its share of that time, in the
worst of three one-second runs (one for perf). Lines are checked on three loops that take 50, 30 and 20%. The wait
runs from the program's exit to the printed report. The recorder's CPU time is that of the whole `jitscope run` less
the program's own.
"""
import json
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Dict, List, Mapping, Tuple

from measure import JITSCOPE, PROGRAMS, WORKLOADS, Command, Usage, heading, row, run

CHURN = PROGRAMS / "churn"
PERF_RECORD = ["perf", "record", "-o", "perf.data", "-k", "1", "-F", "700", "-g", "--user-callchains"]
PERF_JIT_ROW = re.compile(r"^ *(\d+) *\t *(?:jitted-|\[JIT\]).*?\t(?:\[\.\] )?(.*?) *$", re.M)
RUNS = 3


def forget_map(folder: Path) -> None:
    """churn asks for its map itself, so nothing else removes it."""
    pid_file = folder / "pid"
    Path(f"/tmp/perf-{pid_file.read_text().strip()}.map").unlink(missing_ok=True)


def noting_pid(command: Command) -> Command:
    return ["sh", "-c", 'echo $$ >pid; exec "$@"', "-", *command]


def jitscope_profile(command: Command, env: Mapping[str, str], by: str) -> Tuple[Usage, float, "Counter[str]"]:
    """Returns the run, when it ended, and the self samples of JIT code by name or by line."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usage = run([JITSCOPE, "run", "--", *noting_pid(command)], folder, env, check=False)
        ended = time.monotonic()
        forget_map(folder)
        rows = json.loads(run([JITSCOPE, "report", "--format", "json", "--by", by], folder).stdout)["rows"]
    counts: Counter[str] = Counter()
    for entry in rows:
        if entry["kind"] in ("jit", "unnamed", "ambiguous"):
            counts[entry["name"] if by == "function" else str(entry["line"])] += entry["self"]
    return usage, ended, counts


def perf_profile(command: Command, env: Mapping[str, str], key: str) -> Tuple[Usage, float, "Counter[str]"]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = {**env, "HOME": name, "JITDUMPDIR": name}
        usage = run([*PERF_RECORD, "--", *noting_pid(command)], folder, env, check=False)
        injecting = run(["perf", "inject", "--jit", "-i", "perf.data", "-o", "out.data"], folder, env, check=False)
        data = "out.data" if (folder / "out.data").exists() and env.get("CHURN_OUT") != "map" else "perf.data"
        report = run(["perf", "report", "-i", data, "--stdio", "--no-children", "-g", "none", "-t", "\t",
                      "-F", f"sample,dso,{key}"], folder, env, check=False)
        ended = time.monotonic()
        forget_map(folder)
    usage.peak_mb = max(usage.peak_mb, injecting.peak_mb, report.peak_mb)
    counts: Counter[str] = Counter()
    for samples, value in PERF_JIT_ROW.findall(report.stdout):
        counts[value.rpartition(":")[2] if key == "srcline" else value] += int(samples)
    return usage, ended, counts


def error(counts: "Counter[str]", truth: Mapping[str, float]) -> float:
    grouped: Counter[str] = Counter()
    for name, count in counts.items():
        grouped["fn_*" if name.startswith("fn_") else name] += count
    total = max(sum(grouped.values()), 1)
    return max(abs(100 * grouped[name] / total - share) for name, share in truth.items())


def churn_error(profile: Tuple[Usage, float, "Counter[str]"]) -> float:
    truth = {name: float(share) for name, share in re.findall(r"^TRUTH (\S+) (\S+)", profile[0].stdout, re.M)}
    return error(profile[2], truth)


def shares() -> None:
    modes = ["many 10000", "reuse 50", "kill 1000", "killclean 1000"]
    cases = [(output, mode, 3) for output in ("dump", "map") for mode in modes]
    for output, mode, target in [*cases, ("dump", "reuse 1000", 5)]:
        command: Command = [CHURN, *mode.split()]
        env = {"CHURN_OUT": output}
        ours = max(churn_error(jitscope_profile(command, env, "function")) for _ in range(RUNS))
        theirs = churn_error(perf_profile(command, env, "sym"))
        row(f"Error: `{mode}` by {output}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours:.1f} points", f"{target}",
            ours <= target)


def lines(folder: Path) -> None:
    script, source, bitcode = WORKLOADS / "three_loops.js", WORKLOADS / "three_loops.c", folder / "loops.bc"
    run(["clang-19", "-O1", "-g", "-fno-unroll-loops", "-emit-llvm", "-c", source, "-o", bitcode])
    cases: List[Tuple[str, Path, Command, Dict[str, str]]] = [
        ("node", script, ["node", script, 500], {"NODE_OPTIONS": "--perf-prof"}),
        ("lli", source, ["lli-19", "-jit-kind=mcjit", bitcode, 600], {})]
    for name, path, command, perf_env in cases:
        marks = enumerate((re.search(r"SHARE (\d+)", line) for line in path.read_text().split("\n")), 1)
        truth = {str(number): float(mark[1]) for number, mark in marks if mark}
        ours = error(jitscope_profile(command, {}, "line")[2], truth)
        theirs = error(perf_profile(command, perf_env, "srcline")[2], truth)
        row(f"Error: lines under {name}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours:.1f} points", "5", ours <= 5)


def wait_after_exit(profile: Tuple[Usage, float, "Counter[str]"]) -> float:
    return profile[1] - float(profile[0].stdout.partition("EXIT ")[2])


def waits() -> None:
    env = {"CHURN_OUT": "both"}
    peer = perf_profile([CHURN, "many", 10000], env, "sym")
    for count, target in (10000, 30), (100000, 10):
        runs = [jitscope_profile([CHURN, "many", count], env, "function") for _ in range(RUNS)]
        ours = min(runs, key=wait_after_exit)
        ratio = wait_after_exit(peer) / wait_after_exit(ours)
        row(f"Exit to report: {count:,} functions", f"{wait_after_exit(ours):.3f} s",
            f"{wait_after_exit(peer):.1f} s at 10,000", f"{ratio:.0f}x", f"{target}x", ratio >= target)
    row("Peak memory: 100,000 functions", f"{ours[0].peak_mb:.0f} MB", f"{peer[0].peak_mb:.0f} MB at 10,000",
        f"{ours[0].peak_mb:.0f} MB", "64 MB", ours[0].peak_mb < 64)


def own_cpu(profiler: Command, command: Command, folder: Path) -> float:
    """As a percentage of the program's."""
    usage = run([*profiler, "--", "/usr/bin/time", "-f", "%U %S", "-o", "own", *command], folder, {"CHURN_OUT": "dump"})
    program = sum(map(float, (folder / "own").read_text().split()))
    return 100 * (usage.cpu - program) / program


def overhead(folder: Path) -> None:
    cases: List[Tuple[str, Command]] = [("churn", [CHURN, "many", 10000, 10000]),
                                        ("node", ["node", WORKLOADS / "three_loops.js", 4000])]
    for name, command in cases:
        ours = own_cpu([JITSCOPE, "run"], command, folder)
        theirs = own_cpu([*PERF_RECORD, "-N"], command, folder)
        row(f"Recorder's CPU: ten seconds of {name}", f"{ours:.1f}%", f"{theirs:.1f}%, record alone", f"{ours:.1f}%",
            "3%", ours < 3)


def main() -> None:
    heading("Recording")
    with tempfile.TemporaryDirectory() as name:
        shares()
        lines(Path(name))
        waits()
        overhead(Path(name))


if __name__ == "__main__":
    main()
