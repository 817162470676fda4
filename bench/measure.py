"""Timing, and the table that every benchmark prints."""
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("JITSCOPE_BUILD", ROOT / "build"))
DEPS = Path(os.environ.get("JITSCOPE_DEPS", ROOT / ".deps"))
JITSCOPE = BUILD / "jitscope"
PROGRAMS = BUILD / "tests/bin"
WORKLOADS = ROOT / "tests/workloads"
CACHE = BUILD / "bench-data"  # inputs that are slow to make stay here between runs

Command = Sequence[Union[str, int, Path]]


@dataclass
class Usage:
    wall: float
    cpu: float
    peak_mb: float
    stdout: str
    stderr: str


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_meter(output: str) -> list[str]:
    """Words to put before a command, to have its peak memory written to a file in KiB."""
    # GNU time stands between, because a child's peak memory starts at that of the process that forked it.
    return ["/usr/bin/time", "-q", "-f", "%M", "-o", output]


def run(command: Command, cwd: Optional[Path] = None, env: Optional[Mapping[str, str]] = None,
        check: bool = True) -> Usage:
    """Runs a command once. CPU time and peak memory include its children."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as peak:
        before, start = children_cpu(), time.perf_counter()
        child = subprocess.run([*peak_meter(peak.name), *words], cwd=cwd, env={**os.environ, **(env or {})},
                               capture_output=True, errors="replace")
        wall, after = time.perf_counter() - start, children_cpu()
        if check and child.returncode != 0:
            sys.exit(f"{' '.join(words)} failed with status {child.returncode}:\n{child.stderr}")
        return Usage(wall, after - before, int(peak.read()) / 1024, child.stdout, child.stderr)


def best_of(times: int, command: Command, cwd: Optional[Path] = None,
            env: Optional[Mapping[str, str]] = None) -> Usage:
    return min((run(command, cwd, env) for _ in range(times)), key=lambda usage: usage.cpu)


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| Case | jitscope | Peer | Result | Target |\n|---|---|---|---|---|", flush=True)


def row(case: str, ours: str, peer: str, result: str, target: str, met: bool) -> None:
    print(f"| {case} | {ours} | {peer} | {result} | {target}{'' if met else ' (missed)'} |", flush=True)
