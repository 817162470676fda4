"""Reports on large recordings.

The same million samples over 100,000 functions, on eight threads with stacks up to ten deep, are generated as a
recording and as a perf.data with a perf map. Both tools list every function as text and must agree on the hottest;
times are CPU time. perf is run three ways: as it comes, which also prints call graphs; for self and total time, which
is what jitscope gives; and for self time alone. The page is opened in headless Chromium without a GPU, and timed by the
clock from navigation, or from a key, to the next frame, in the median of three runs. Reports by line and by function
are compared on a real recording of node running the TypeScript compiler on its own declarations. For stacks that all
differ, each tool records ten seconds of a random recursive descent at 20,000 Hz, perf by frame pointers, and then gives
self and total time.
"""
import json
import shutil
import sys
from pathlib import Path

import measure
from measure import CACHE, DEPS, JITSCOPE, PROGRAMS

FOLDER = CACHE / "report"
NODE_MODULES = DEPS / "npm/node_modules"
PID = 5_000_000  # above any real one, since perf looks for the map in /tmp
RESPONSIVE_MS = 500


def text_report() -> None:
    perf_map = Path(f"/tmp/perf-{PID}.map")
    measure.run([PROGRAMS / "large_profile", PID, "large.rec", "perf.data", "perf.map"], FOLDER)
    with open(FOLDER / "perf.map") as source, open(perf_map, "x") as target:
        shutil.copyfileobj(source, target)
    flat = "-g none --sort sym -n"
    try:
        perfs = {mode: measure.run(["perf", "report", "--stdio", *flags.split()], FOLDER) for mode, flags in (
            ("as it comes", ""), ("self and total", f"{flat} --children"), ("self alone", f"{flat} --no-children"))}
        measure.run([JITSCOPE, "import", "perf.data", "-o", "imported.rec"], FOLDER)
    finally:
        perf_map.unlink()
    ours = measure.best_of(3, [JITSCOPE, "report", "large.rec"], FOLDER)
    _, _, samples, _, name, _ = ours.stdout.splitlines()[3].split()
    if [samples, "[.]", name] not in (line.split()[1:4] for line in perfs["self alone"].stdout.splitlines()):
        sys.exit(f"perf does not give {name} {samples} samples")
    for mode, perf in perfs.items():
        lead = 5 if mode == "self alone" else 10
        measure.row("text report, 1,000,000 samples over 100,000 functions", f"{ours.cpu:.2f} s, {ours.peak_mb:.0f} MB",
                    f"perf report, {mode}: {perf.cpu:.2f} s, {perf.peak_mb:.0f} MB",
                    f"{perf.cpu / ours.cpu:.1f}x faster", f"{lead}x", perf.cpu >= lead * ours.cpu)
    imported, perf = measure.best_of(3, [JITSCOPE, "report", "imported.rec"], FOLDER), perfs["self and total"]
    measure.row("the same, imported from the perf.data", f"{imported.cpu:.2f} s, {imported.peak_mb:.0f} MB",
                f"perf report, self and total: {perf.cpu:.2f} s", f"{perf.cpu / imported.cpu:.1f}x faster",
                "10x", perf.cpu >= 10 * imported.cpu)


def page() -> None:
    made = measure.run([JITSCOPE, "report", "large.rec", "--format", "html", "-o", "large.html"], FOLDER)
    megabytes = (FOLDER / "large.html").stat().st_size / 1e6
    measure.row("its page: size", f"written in {made.cpu:.1f} s", "", f"{megabytes:.1f} MB",
                "under 15 MB", megabytes < 15)
    command: measure.Command = ["node", Path(__file__).with_name("time_page.js"), "large.html"]
    timings: list[dict[str, float]] = [
        json.loads(measure.run(command, FOLDER, {"NODE_PATH": str(NODE_MODULES)}).stdout) for _ in range(3)]
    times = sorted(timings, key=lambda timing: timing["draw"])[1]
    draw = times.pop("draw") / 1000
    measure.row("its page: first drawing", f"{times.pop('draw_cpu') / 1000:.2f} s of the page's CPU time", "",
                f"{draw:.2f} s", "1 s", draw <= 1)
    slowest = max(times.values())
    measure.row("its page: slowest answer", ", ".join(f"{name} {ms:.0f} ms" for name, ms in times.items()), "",
                f"{slowest:.0f} ms", f"{RESPONSIVE_MS} ms", slowest <= RESPONSIVE_MS)


def lines() -> None:
    typescript = NODE_MODULES / "typescript"
    measure.run([JITSCOPE, "run", "-o", "tsc.rec", "--", "node", typescript / "bin/tsc", "--noEmit", "--strict",
                 "--target", "es2022", typescript / "lib/typescript.d.ts"], FOLDER)
    by_function, by_line = (measure.best_of(5, [JITSCOPE, "report", "tsc.rec", "--by", by], FOLDER).cpu
                            for by in ("function", "line"))
    measure.row("report by line, node running tsc", f"{by_line * 1000:.0f} ms",
                f"by function: {by_function * 1000:.0f} ms", f"{by_line / by_function:.2f}x as long",
                "at most 2x", by_line <= 2 * by_function)


def distinct_stacks() -> None:
    descent: measure.Command = [PROGRAMS / "descent", 60, 10]
    recorded = measure.run([JITSCOPE, "run", "-F", 20000, "-o", "descent.rec", *descent], FOLDER, check=False)
    measure.run(["perf", "record", "-N", "-g", "-e", "cpu-clock:u", "-F", 20000, "-o", "descent.data", *descent],
                FOLDER, check=False)
    ours = measure.best_of(3, [JITSCOPE, "report", "descent.rec"], FOLDER)
    tree = measure.best_of(3, [JITSCOPE, "report", "descent.rec", "--tree"], FOLDER)
    perf = measure.run(["perf", "report", "--stdio", "-i", "descent.data", "-g", "none", "--children"], FOLDER)
    measure.row("200,000 distinct stacks of depth 60",
                f"run: {recorded.peak_mb:.0f} MB; report: {ours.cpu:.2f} s, {ours.peak_mb:.0f} MB; "
                f"tree: {tree.cpu:.2f} s, {tree.peak_mb:.0f} MB",
                f"perf report: {perf.cpu:.2f} s, {perf.peak_mb:.0f} MB", f"{perf.cpu / ours.cpu:.1f}x faster",
                "under 120 MB", max(recorded.peak_mb, ours.peak_mb) < 120)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    measure.heading("Reports")
    text_report()
    page()
    lines()
    distinct_stacks()


if __name__ == "__main__":
    main()
