"""node, the JVM and CPython, started with no flags, beside `node --cpu-prof`, JFR and py-spy.

Shares: mix.js, Mix.java and mix.py time their own four functions, and three lines of one of them, for five seconds.
An error is the largest distance, in percentage points, between a share of the samples and that share of the time.

Builtins: library_calls.js, LibraryCalls.java and library_calls.py time five functions, of which four hardly run code of
their own. The error is that of self time: ours in the program's view, and the peer's as it shows it.

Real programs: tsc checks ESLint's sources, javac compiles the JDK's own java.util, and flake8 checks asyncio. A sample
is *named* if no frame of its stack is unknown; for Python, one must also be Python's unless it is shutting down. The
program's CPU time is the median, over seven turns, of a profiled run against a plain one in the same turn; a second
plain run shows the noise. Memory is the recorder's peak.

Set JAVA_HOME to measure another JDK, such as one that has its DWARF installed.

Short lives: a run of 0.2 s, and one second of attach to a program that has run for two.
"""
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, List, Mapping, Tuple

from measure import DEPS, JITSCOPE, WORKLOADS, Command, heading, row, run
from vms.profilers import FlightRecorder, Jitscope, NodeProfiler, Profiler, PySpy, report_rows

JDK = Path(os.environ.get("JAVA_HOME", DEPS / "jdk-21/lib/jvm"))
PACKAGES = DEPS / "npm/node_modules"
SYSTEM_PYTHON = "/usr/bin/python3"
FUNCTIONS, LINES = ("arithmetic", "closures", "codec", "loops"), ("first", "second", "third")
SECONDS, TURNS = 5, 7


@dataclass
class Case:
    name: str
    command: Command
    peer: Profiler
    source: Path = WORKLOADS


def mixes(name: str = "mix", java_class: str = "Mix") -> List[Case]:
    script, java, python = WORKLOADS / f"{name}.js", WORKLOADS / f"{java_class}.java", WORKLOADS / f"{name}.py"
    return [*(Case(f"node {version}", [DEPS / f"node-{version}/bin/node", script], NodeProfiler(), script)
              for version in (18, 26)),
            Case("JVM", [JDK / "bin/java", java_class], FlightRecorder(), java),
            Case("Python 3.11, stripped", [SYSTEM_PYTHON, python], PySpy(), python),
            Case("Python 3.13", [DEPS / "python/bin/python3", python], PySpy(), python)]


# ---- Shares ----

def distance(counts: List[float], truth: List[float]) -> float:
    return max(abs(100 * count / max(sum(counts), 1) - 100 * true / sum(truth)) for count, true in zip(counts, truth))


def true_seconds(folder: Path, case: Case, profiler: Profiler) -> Dict[str, float]:
    output = run(profiler.wrap([*case.command, SECONDS]), folder, check=False).stdout
    return {part: float(seconds) for part, seconds in re.findall(r"^TRUTH (\S+) (\S+)", output, re.M)}


def errors(folder: Path, case: Case, profiler: Profiler) -> Tuple[float, float]:
    """By function, and by line."""
    truth = true_seconds(folder, case, profiler)
    truth["loops"] = sum(truth[part] for part in LINES)
    numbers = [number for number, text in enumerate(case.source.read_text().split("\n"), 1) if " LINE " in text]
    totals = profiler.totals(folder, case.command)
    return (distance([totals.functions[name] for name in FUNCTIONS], [truth[name] for name in FUNCTIONS]),
            distance([totals.lines[number] for number in numbers], [truth[part] for part in LINES]))


def shares(folder: Path) -> None:
    heading("Errors by function and by line, under the perf sampler and the timer")
    for case in mixes():
        perf, timer, peer = (errors(folder, case, by) for by in (Jitscope("perf"), Jitscope("timer"), case.peer))
        by_function, by_line = max(perf[0], timer[0]), max(perf[1], timer[1])
        row(case.name, f"{perf[0]:.1f} and {perf[1]:.1f}; {timer[0]:.1f} and {timer[1]:.1f}",
            f"{case.peer.name}: {peer[0]:.1f} and {peer[1]:.1f}", f"{by_function:.1f} and {by_line:.1f} points",
            "3 and 5", by_function <= 3 and by_line <= 5)


def error_of_self_time(folder: Path, case: Case, profiler: Profiler) -> float:
    truth = true_seconds(folder, case, profiler)
    own = profiler.totals(folder, case.command).own
    return distance([own[name] for name in truth], list(truth.values()))


def builtins(folder: Path) -> None:
    heading("Errors of self time that lies in builtins, under the perf sampler and the timer")
    for case in mixes("library_calls", "LibraryCalls"):
        perf, timer, peer = (error_of_self_time(folder, case, by)
                             for by in (Jitscope("perf"), Jitscope("timer"), case.peer))
        row(case.name, f"{perf:.1f}; {timer:.1f}", f"{case.peer.name}: {peer:.1f}", f"{max(perf, timer):.1f} points",
            "3", max(perf, timer) <= 3)


# ---- Real programs ----

def tools(folder: Path) -> List[Case]:
    with zipfile.ZipFile(JDK / "lib/src.zip") as sources:
        names = [name for name in sources.namelist() if re.fullmatch(r"java.base/java/util/\w+\.java", name)]
        sources.extractall(folder, names)
    return [Case("tsc", ["node", PACKAGES / "typescript/lib/tsc.js", "--noEmit", "--allowJs", "--checkJs", "--target",
                         "es2022", "--module", "node16", "--maxNodeModuleJsDepth", 9, PACKAGES / "eslint/lib/api.js"],
                 NodeProfiler()),
            Case("javac", [JDK / "bin/javac", "-nowarn", "--patch-module", "java.base=java.base", "-d", "classes",
                           *names], FlightRecorder()),
            Case("flake8", [SYSTEM_PYTHON, "-m", "flake8", "-j1", "--isolated", "/usr/lib/python3.11/asyncio"],
                 PySpy())]


def percent_with(folder: Path, function: str) -> float:
    rows = report_rows(folder, "function")
    return 100 * float(sum(entry["total"] for entry in rows if entry["name"] == function) /
                       sum(entry["self"] for entry in rows))


def percent_named(folder: Path, case: Case) -> float:
    lines = run([JITSCOPE, "report", "--format", "folded"], folder).stdout.splitlines()
    stacks = [(line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2])) for line in lines]
    scripted = {entry["name"] for entry in report_rows(folder, "function") if entry["kind"] == "jit"}
    scripted.add("Py_FinalizeEx")
    named = sum(count for stack, count in stacks if "[unknown]" not in stack and
                (not isinstance(case.peer, PySpy) or scripted.intersection(stack)))
    return 100 * named / sum(count for _, count in stacks)


def program_cpu(folder: Path, case: Case, profiler: Profiler) -> float:
    """py-spy must start Python itself, so under it Python reports its own time."""
    if isinstance(case.peer, PySpy):
        script = ("import atexit, runpy, time; "
                  "atexit.register(lambda: open('own', 'w').write(str(time.process_time()))); "
                  "runpy.run_module('flake8', run_name='__main__')")
        command = profiler.wrap([case.command[0], "-c", script, *case.command[3:]])
    else:
        timer: Command = ["/usr/bin/time", "-q", "-f", "%U %S", "-o", "own"]
        command = (profiler.wrap([*timer, *case.command]) if isinstance(profiler, Jitscope)
                   else [*timer, *profiler.wrap(case.command)])
    run(command, folder, check=False)
    return sum(map(float, (folder / "own").read_text().split()))


def recorder_usage(folder: Path, case: Case) -> Tuple[float, float]:
    """Its peak in MB, and its CPU time as a percentage of the program's."""
    command = [str(word) for word in Jitscope().wrap(case.command)]
    peak, percent = 0.0, 0.0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as recorder:
        while found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{recorder.pid}/status").read_text()):
            peak = int(found[1]) / 1024
            time.sleep(0.01)
        ticks = [int(field) for field in Path(f"/proc/{recorder.pid}/stat").read_text().split()[13:17]]
        percent = 100 * sum(ticks[:2]) / sum(ticks[2:])
    return peak, percent


def real_programs(folder: Path) -> None:
    heading("Real programs")
    for case in tools(folder):
        peak, percent = recorder_usage(folder, case)
        named, whole = percent_named(folder, case), 100 - percent_with(folder, "[cut short]")
        row(f"{case.name}: named, and whole", f"{named:.1f}% and {whole:.1f}%", "", "", "98%", min(named, whole) >= 98)
        row(f"{case.name}: the recorder", f"{peak:.0f} MB, {percent:.0f}% of the program's CPU time", "", "", "150 MB",
            peak < 150)
        turns = [[program_cpu(folder, case, by) for by in (Jitscope(), Profiler(), case.peer, Profiler())]
                 for _ in range(TURNS)]
        ours, theirs, noise = (statistics.median(turn[i] / turn[1] for turn in turns) - 1 for i in (0, 2, 3))
        row(f"{case.name}: the program's CPU time", f"{ours:+.1%}",
            f"{case.peer.name}: {theirs:+.1%}; a plain run: {noise:+.1%}", "", "under 5%", ours < 0.05)


# ---- Short lives ----

def describe_naming(folder: Path, case: Case) -> Tuple[str, bool]:
    totals: Mapping[str, int] = Jitscope().totals(folder, case.command).functions
    found, unknown = sum(totals[name] > 0 for name in FUNCTIONS), percent_with(folder, "[unknown]")
    return f"{found} of 4 functions, {unknown:.1f}% unknown", found == len(FUNCTIONS) and unknown <= 2


def short_lives(folder: Path) -> None:
    heading("Short lives")
    for case in mixes():
        run(Jitscope().wrap([*case.command, "0.2"]), folder)
        ran, is_run_named = describe_naming(folder, case)
        with subprocess.Popen([*map(str, case.command), "5"], cwd=folder, stdout=subprocess.DEVNULL) as program:
            time.sleep(2)
            run([JITSCOPE, "attach", "--duration", 1, program.pid], folder)
        attached, is_attach_named = describe_naming(folder, case)
        row(case.name, f"run: {ran}; attach: {attached}", "", "", "all, and 2%", is_run_named and is_attach_named)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="jitscope-bench-") as name:
        folder = Path(name)
        run([JDK / "bin/javac", "-d", ".", WORKLOADS / "Mix.java", WORKLOADS / "LibraryCalls.java"], folder)
        for part in shares, builtins, real_programs, short_lives:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(folder)


if __name__ == "__main__":
    main()
