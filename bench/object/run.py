"""Whole objects under `jitscope run`: the recorder pays only for those that have samples.

tests/object/host.c loads an object, reports it, runs it or not, and unloads it. The large object is the
small one linked with thousands of copies of itself, each a compilation unit of its own. CPU time and peak
memory are the recorder's alone, read from /proc once the program has ended and the recorder has caught up.
The peer for the large object is parsing all of it, which is what the host does to write a perf map.
"""
import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import CACHE, JITSCOPE, PROGRAMS, ROOT, Command, heading, row, run

HOST = PROGRAMS / "object_host"
LARGE_SIZE = 50 << 20
FILLER_SIZE = 1 << 20
MANY = 50000
REPEATS = 20000
NEVER = 1 << 30
WATCH_PARENT = '"$@"; sleep 0.5; grep VmHWM /proc/$PPID/status; cat /proc/$PPID/task/*/schedstat'


@dataclass
class Cost:
    milliseconds: float
    peak_mb: float
    functions: int

    def __str__(self) -> str:
        return f"{self.milliseconds:.0f} ms, {self.peak_mb:.0f} MB, {self.functions} functions parsed"


def make_objects() -> Path:
    folder = CACHE / "objects"
    if not (folder / "large.o").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run(["gcc", "-O2", "-g", "-fPIE", "-c", ROOT / "tests/object/fixtures/kernel.c", "-o", "small.o"],
            folder)
        run(["objcopy", "--wildcard", "--localize-symbol=*", "small.o", "filler.o"], folder)
        while (folder / "filler.o").stat().st_size < FILLER_SIZE:
            shutil.copy(folder / "filler.o", folder / "half.o")
            run(["ld.lld-19", "-r", "half.o", "half.o", "-o", "filler.o"], folder)
        copies = LARGE_SIZE // (folder / "filler.o").stat().st_size + 2
        run(["ld.lld-19", "-r", *["filler.o"] * copies, "small.o", "-o", "large.o"], folder)
        (folder / "filler.o").unlink()
        (folder / "half.o").unlink()
    return folder


def recorder_cost(arguments: Command) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        lines = run([JITSCOPE, "run", "--", "sh", "-c", WATCH_PARENT, "-", HOST, *arguments],
                    Path(name)).stdout.splitlines()
        events = run([JITSCOPE, "events", "jitscope.rec", "--format", "json"], Path(name)).stdout
    nanoseconds = sum(int(line.split()[0]) for line in lines[1:])
    functions = [event for event in json.loads(events)["events"] if "ranges" in event]
    return Cost(nanoseconds / 1e6, int(lines[0].split()[1]) / 1024, len(functions))


def many_objects(small: Path) -> None:
    few, many = (recorder_cost([small, REPEATS, count, NEVER]) for count in (1000, MANY))
    row("1,000 objects loaded and unloaded, one with samples", str(few), "",
        f"{few.functions} of 5,000 functions", "5 at most", few.functions <= 5)
    growth, loaded = many.peak_mb - few.peak_mb, MANY * small.stat().st_size / (1 << 20)
    row(f"{MANY:,} of them, {loaded:.0f} MB in all", str(many), "", f"{growth:+.0f} MB",
        "under a tenth of their size", growth < loaded / 10)


def large_object(large: Path) -> None:
    title = f"One object of {large.stat().st_size >> 20} MB"
    with tempfile.TemporaryDirectory() as name:
        eager = run(["sh", "-c", 'echo $$; exec "$@"', "-", HOST, large, 0], Path(name),
                    {"JITSCOPE_SINKS": "perfmap"})
        Path(f"/tmp/perf-{int(eager.stdout)}.map").unlink()
    peer = f"parsing it all: {eager.cpu * 1000:.0f} ms, {eager.peak_mb:.0f} MB"
    idle, busy = recorder_cost([large, 0]), recorder_cost([large, REPEATS])
    row(f"{title}, no samples", str(idle), peer, f"{eager.cpu * 1000 / idle.milliseconds:.1f}x less CPU",
        "nothing parsed", idle.functions == 0)
    row(f"{title}, with samples", str(busy), peer, f"{eager.cpu * 1000 / busy.milliseconds:.1f}x less CPU",
        "only sampled functions", 0 < busy.functions <= 5)


def main() -> None:
    folder = make_objects()
    heading("Whole objects")
    many_objects(folder / "small.o")
    large_object(folder / "large.o")


if __name__ == "__main__":
    main()
