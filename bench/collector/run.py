"""Programs that were never changed for jitscope: how much of their code is named, how well, and at what cost.

Accuracy is the largest difference, over all functions (inlined ones too) and all lines, between the shares of
self time under lli and in the same bitcode compiled ahead of time. The named share counts samples outside any
binary, and takes ambiguous ones as unnamed; perf's is from `perf record` of the same command with nothing
added. The recorder's cost is the CPU time of all its threads, read from /proc once the program has ended, against
that for the same program stripped of the symbol that leads to its list.
"""
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Mapping, Optional

from measure import BUILD, DEPS, JITSCOPE, PROGRAMS, ROOT, Command, best_of, heading, row, run

SOURCES = ROOT / "tests/collector/programs"
CONDA_LLI = DEPS / "llvm/bin/lli"
PYTHON = DEPS / "python/bin/python3"
AGENT = BUILD / "lib/jitscope/libjitscope-jvm.so"
GDB_CLIENT = PROGRAMS / "gdb_client"
AS_METHODS = {"INTEL_JIT_BACKWARD_COMPATIBILITY": "1"}
REPEATS = 4000
PHP = ["php", "-dopcache.enable_cli=1", "-dopcache.jit_buffer_size=16M", "-dopcache.jit=tracing",
       "-dopcache.file_update_protection=0"]
PHP_PROGRAM = "<?php function f($n) { for ($x = $i = 1; $i < $n; $i++) $x = ($x * 31 + $i) % 1000003; } f(1e8);"


def report(folder: Path, by: str) -> list[dict[str, Any]]:
    return list(json.loads(run([JITSCOPE, "report", "--format", "json", "--by", by], folder).stdout)["rows"])


def record(folder: Path, command: Command, env: Optional[Mapping[str, str]] = None) -> str:
    return run([JITSCOPE, "run", "-q", "--", *command], folder, env).stdout


def shares(folder: Path) -> dict[str, float]:
    """The percentages of the test program's own time, by function and by line."""
    result = {}
    for by in "function", "line":
        counts: Counter[str] = Counter()
        for item in report(folder, by):
            file = Path(item["file"]).name
            if file in ("shares.c", "mix.h"):
                counts[item["name"] if by == "function" else f"{file}:{item['line']}"] += item["self"]
        result.update({key: 100 * count / counts.total() for key, count in counts.items()})
    return result


def named_share(folder: Path) -> float:
    counts: Counter[str] = Counter()
    for item in report(folder, "function"):
        counts[item["kind"]] += item["self"]
    return 100 * counts["jit"] / (counts["jit"] + counts["unnamed"] + counts["ambiguous"])


def perf_unnamed_share(folder: Path, command: Command) -> float:
    """Of all samples, since perf does not tell generated code from the rest."""
    run(["perf", "record", "-N", "-e", "cpu-clock:u", "-o", "perf.data", "--", *command], folder)
    text = run(["perf", "report", "-i", "perf.data", "--stdio", "--sort", "dso"], folder).stdout
    return sum(float(share) for share in re.findall(r"([\d.]+)% +\[JIT\]", text))


def compare_lli(folder: Path) -> None:
    heading("Under lli, against the same program built ahead of time")
    cases: list[tuple[int, Command, dict[str, str]]] = [(version, [f"lli-{version}"], {}) for version in (14, 19, 22)]
    for engine in (["-jit-kind=mcjit"], ["-jit-kind=orc", "-jit-linker=rtdyld"]) if CONDA_LLI.exists() else ():
        cases += [(22, [CONDA_LLI, *engine], {}), (22, [CONDA_LLI, *engine], AS_METHODS)]
    expected = {}
    for version, lli, mode in cases:
        bitcode = f"shares{version}.bc"
        if version not in expected:
            run([f"clang-{version}", "-O2", "-g", "-emit-llvm", "-c", SOURCES / "shares.c", "-o", bitcode], folder)
            run([f"clang-{version}", "-O2", "-g", bitcode, "-o", "shares"], folder)
            record(folder, ["./shares", REPEATS])
            expected[version] = shares(folder)
        record(folder, [*lli, bitcode, REPEATS], mode)
        ours, ahead = shares(folder), expected[version]
        error = max(abs(ours.get(key, 0) - ahead.get(key, 0)) for key in {*ours, *ahead})
        named, peer = named_share(folder), ""
        if lli[0] != CONDA_LLI:
            peer = f"perf leaves {perf_unnamed_share(folder, [*lli, bitcode, REPEATS]):.0f}% of all samples unnamed"
        name = " ".join("conda-forge's lli" if word == CONDA_LLI else str(word) for word in lli)
        row(name + (", as methods" if mode else ""), f"{named:.1f}% named", peer, f"{error:.1f} points apart",
            "95% named, 5 points", named >= 95 and error <= 5)


def count_names(folder: Path) -> None:
    heading("Generated code that is named")
    (folder / "hot.php").write_text(PHP_PROGRAM)
    run(["gcc", SOURCES / "sgemm.c", "-ldnnl", "-o", "sgemm"], folder)
    cases: dict[str, Command] = {
        "oneDNN": ["env", "OMP_NUM_THREADS=1", "./sgemm"],
        "PHP, through Intel's API": [*PHP, "-dopcache.jit_debug=0x80", "hot.php"],
        "PHP, through GDB's list": [*PHP, "-dopcache.jit_debug=0x100", "hot.php"],
        "GDB's list, each function replaced after 50 ms": [GDB_CLIENT, "free", 40, 50],
        "The JVM": ["java", "Shares", 1000],
    }
    if PYTHON.exists():
        cases["numba"] = [PYTHON, SOURCES / "jitted.py"]
    for name, command in cases.items():
        record(folder, command)
        named = named_share(folder)
        row(name, f"{named:.1f}% named", "", "", "95%", named >= 95)


def recorder_seconds(folder: Path, script: str, client: Path) -> float:
    output = record(folder, ["sh", "-c", f"({script}) >/dev/null; cat /proc/$PPID/task/*/schedstat", client])
    return sum(int(line.split()[0]) for line in output.splitlines()) / 1e9


def measure_costs(folder: Path) -> None:
    heading("The cost of watching GDB's lists, and of the JVM agent")
    stripped = folder / "stripped"
    run(["strip", "-o", stripped, GDB_CLIENT])
    cases = {
        "1,000 functions that stay, 10 ms each": '"$0" keep 1000 10',
        "200 functions, each freed after 50 ms": '"$0" free 200 50',
        "1,000 processes with a list, 10 ms each": 'for i in $(seq 1000); do "$0" keep 1 10; done',
    }
    for name, script in cases.items():
        watching, blind = (100 * recorder_seconds(folder, script, client) / 10 for client in (GDB_CLIENT, stripped))
        row(name, f"the recorder takes {watching:.1f}% of the program's 10 s", f"{blind:.1f}% with no list to find",
            f"{watching - blind:+.1f} points", "3% in all", watching <= 3)

    compile_java: Command = ["-d", "compiled", *SOURCES.glob("*.java")]
    alone = best_of(3, ["javac", *compile_java], folder).cpu
    loaded = best_of(3, ["javac", f"-J-agentpath:{AGENT}", *compile_java], folder,
                     {"JITSCOPE_SINKS": "attach"}).cpu
    row("javac with the JVM agent", f"{loaded:.2f} s", f"{alone:.2f} s without", f"{loaded / alone:.2f}x", "", True)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="jitscope-bench-") as name:
        folder = Path(name)
        run(["javac", "-d", ".", SOURCES / "Shares.java"], folder)
        compare_lli(folder)
        count_names(folder)
        measure_costs(folder)


if __name__ == "__main__":
    main()
