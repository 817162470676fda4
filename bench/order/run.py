"""The page faults that `jitscope profdata order` saves, beside `llvm-profdata-22 order` and no order.

SQLite's shell and jsonnet each run 100 jobs from their own test suites, built by clang 22 at -O2 with
-pgo-temporal-instrumentation. Both tools order the functions by the traces of 70 jobs, and the other 30 judge. That is
repeated for 5 such divisions, and the figures are means for one job.

A plain build with -ffunction-sections is linked by lld 22 in each order. touched_pages.c then counts the 4 KiB pages of
code that a job runs, each of which is a fault on a cold start, and the blocks of 64 KiB, which Linux maps together.

The model needs no program: it puts 32 functions on a page, as both tools do for --num-test-traces, and leaves out
the functions that no training trace has. Its area is the sum, over a trace's steps, of the pages touched so far. "No
order" there is by name. It also judges 100 traces of an imagined program of 400,000 functions (synthetic.py), for
which the tools are timed too.
"""
import random
import statistics
import struct
import tempfile
from pathlib import Path
from typing import Sequence

import measure
from llvm import programs
from order import subjects, synthetic

TOOLS = {"ours": str(measure.BUILD / "jitscope-profdata"), "llvm": "llvm-profdata-22"}
DIVISIONS, TEST_JOBS, FUNCTIONS_PER_PAGE, BLOCK_SIZE = 5, 30, 32, 64 * 1024
IMAGINED_FUNCTIONS, WHOLE_TRACES = 400000, "--temporal-profile-max-trace-length=1000000"

Results = dict[str, dict[str, list[float]]]  # by measure, and then by order


def note(results: Results, order: str, figures: dict[str, float]) -> None:
    for name, figure in figures.items():
        results.setdefault(name, {}).setdefault(order, []).append(figure)


def report(subject: str, results: Results) -> None:
    for name, figures in results.items():
        ours, llvm, none = (statistics.mean(figures[order]) for order in ("ours", "llvm", "none"))
        measure.row(f"{subject}: {name}", f"{ours:,.1f}", f"{llvm:,.1f}; with no order, {none:,.1f}",
                    f"{ours / llvm - 1:+.1%}; {ours / none - 1:+.1%}", "no more than LLVM's", ours <= llvm)


def symbols_in(order_file: Path) -> list[str]:
    return [line for line in order_file.read_text().splitlines() if not line.startswith("#")]


def traces_in(profile: Path) -> list[list[str]]:
    shown = measure.run([TOOLS["llvm"], "show", "--temporal-profile-traces", profile]).stdout
    return [[name.strip().rpartition(";")[2] for name in trace.splitlines()[1:]]
            for trace in shown.split("  Temporal Profile Trace ")[1:]]


def judge_by_model(orders: dict[str, Path], traces: Sequence[list[str]], results: Results) -> None:
    symbols = {order: symbols_in(orders[order]) for order in TOOLS}
    assert sorted(symbols["ours"]) == sorted(symbols["llvm"]), "the tools order different functions"
    for order, names in {**symbols, "none": sorted(symbols["llvm"])}.items():
        page_of = {name: place // FUNCTIONS_PER_PAGE for place, name in enumerate(names)}
        for trace in traces:
            touched, area = set(), 0
            for name in filter(page_of.__contains__, trace):
                touched.add(page_of[name])
                area += len(touched)
            note(results, order, {"pages in the model": len(touched), "area in the model": area})


def judge_by_running(program: Path, job: measure.Command, watcher: Path) -> dict[str, float]:
    log = program.with_suffix(".pages")
    measure.run(["env", f"LD_PRELOAD={watcher}", f"TOUCHED_PAGES={log}", program, *job], cwd=log.parent, check=False)
    pages = [offset for offset, in struct.iter_unpack("Q", log.read_bytes())]
    assert pages, f"{program} ran no code"
    return {"pages run": len(pages), "blocks run": len({offset // BLOCK_SIZE for offset in pages})}


def real_program(subject: subjects.Subject, folder: Path, watcher: Path) -> None:
    results: Results = {}
    runs = subject.raw_profiles()
    orders = {order: folder / f"{order}.txt" for order in (*TOOLS, "none")}
    orders["none"].write_text("")
    for division in range(DIVISIONS):
        tests = random.Random(division).sample(range(len(runs)), TEST_JOBS)
        training = [run for number, run in enumerate(runs) if number not in tests]
        for order, tool in TOOLS.items():
            measure.run([tool, "merge", *training, "-o", folder / "training"])
            measure.run([tool, "order", folder / "training", "-o", orders[order]])
        for order, order_file in orders.items():
            program = subject.ordered(order_file, folder / "program")
            for number in tests:
                note(results, order, judge_by_running(program, subject.jobs[number], watcher))
        judge_by_model(orders, [traces_in(runs[number])[0] for number in tests], results)
    report(subject.program.name, results)


def imagined_program(folder: Path) -> None:
    def make(path: Path) -> None:
        synthetic.write(path.with_suffix(".txt"), IMAGINED_FUNCTIONS, subjects.JOBS)
        measure.run([TOOLS["llvm"], "merge", WHOLE_TRACES, path.with_suffix(".txt"), "-o", path])

    profile = programs.cached(subjects.CACHE / "imagined.profdata", make)
    orders = {order: folder / f"{order}.txt" for order in TOOLS}
    ours, llvm = (measure.run([tool, "order", f"--num-test-traces={TEST_JOBS}", profile, "-o", orders[order]])
                  for order, tool in TOOLS.items())
    results: Results = {}
    judge_by_model(orders, traces_in(profile)[-TEST_JOBS:], results)
    report("imagined", results)
    measure.row("imagined: CPU time", f"{ours.cpu:.1f} s", f"{llvm.cpu:.1f} s", f"{llvm.cpu / ours.cpu:.1f}x",
                "no slower", ours.cpu <= llvm.cpu)
    measure.row("imagined: memory", f"{ours.peak_mb:.0f} MB", f"{llvm.peak_mb:.0f} MB",
                f"{ours.peak_mb / llvm.peak_mb:.2f} of LLVM's", "no more", ours.peak_mb <= llvm.peak_mb)


def main() -> None:
    measure.heading("Ordering functions")
    with tempfile.TemporaryDirectory() as name:
        folder, watcher = Path(name), Path(name, "watcher.so")
        measure.run(["clang-22", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC",
                     Path(__file__).with_name("touched_pages.c"), "-o", watcher])
        for subject in subjects.sqlite(), subjects.jsonnet():
            real_program(subject, folder, watcher)
        imagined_program(folder)


if __name__ == "__main__":
    main()
