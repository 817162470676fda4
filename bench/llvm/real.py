"""Real programs under `jitscope jit --reoptimize`, beside plain `jitscope jit`, lli and clang's two-build PGO.

All times are by the clock. One long run of each gives the start-up, the worst ratio over all lengths of run, the
settled speed and the peak memory. Its times leave out the exit, so a short run is also timed whole. lli optimises no
IR, so it is given the output of `opt -O2`, whose time is added. clang's times are those of its finished program alone.
"""
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import measure
from llvm import programs, timeline
from llvm.timeline import Timeline

JIT: measure.Command = [measure.JITSCOPE, "jit"]
TRIAL_ROUNDS = 12
SHORT_SECONDS = 0.5
INSTRUMENTED_SECONDS = 3.0
MOST_START_UP = 0.2
MOST_BEHIND_PLAIN = 1.15
MOST_BEHIND_CLANG = 1.1
MOST_MEMORY = 1.3


@dataclass
class Case:
    describe: Callable[[], programs.Program]
    long_seconds: float  # of optimised work: enough for recompiling to be over well before the last quarter
    short_speedup: float
    times_instrumented: bool = False


CASES = {
    "lua": Case(programs.lua, long_seconds=12, short_speedup=2),
    "sqlite": Case(programs.sqlite, long_seconds=40, short_speedup=4),
    "jsonnet": Case(programs.jsonnet, long_seconds=30, short_speedup=2, times_instrumented=True),
}


def check_agreement(name: str, *runs: Timeline) -> None:
    if any(run.lines != runs[0].lines for run in runs):
        sys.exit(f"the builds of {name} print different results")


def ratio_row(case: str, ours: str, peer: str, ratio: float, unit: str, most: float) -> None:
    measure.row(case, ours, peer, f"{ratio:.2f}x {unit}", f"at most {most}x", ratio <= most)


def report_short(name: str, speedup_wanted: float, ours: Timeline, plain: Timeline, lli: Timeline) -> None:
    speedup = plain.whole / ours.whole
    measure.row(f"{name}, whole run of {SHORT_SECONDS} s of work", f"{ours.whole:.2f} s",
                f"plain: {plain.whole:.2f} s; lli: {lli.whole:.2f} s", f"{speedup:.2f}x as fast as plain",
                f"{speedup_wanted}x", speedup >= speedup_wanted)


def report_long(name: str, ours: Timeline, plain: Timeline, lli: Timeline, clang: Timeline) -> None:
    ratio_row(f"{name}, until main starts", f"{ours.start_up:.2f} s",
              f"plain: {plain.start_up:.2f} s; lli: {lli.start_up:.2f} s",
              ours.start_up / plain.start_up, "plain's time", MOST_START_UP)
    worst = max(range(len(ours.times)), key=lambda rounds: ours.times[rounds] / plain.times[rounds])
    ratio_row(f"{name}, worst length of run ({worst} of {len(ours.times) - 1} rounds)", f"{ours.times[worst]:.2f} s",
              f"plain: {plain.times[worst]:.2f} s; lli: {lli.times[worst]:.2f} s",
              ours.times[worst] / plain.times[worst], "plain's time", MOST_BEHIND_PLAIN)
    ours_ms, plain_ms, lli_ms, clang_ms = (1000 * run.settled_round for run in (ours, plain, lli, clang))
    ratio_row(f"{name}, a round once settled", f"{ours_ms:.1f} ms",
              f"clang's PGO: {clang_ms:.1f} ms; plain: {plain_ms:.1f} ms; lli: {lli_ms:.1f} ms",
              ours_ms / clang_ms, "clang's time", MOST_BEHIND_CLANG)
    ratio_row(f"{name}, peak memory", f"{ours.peak_mb:.0f} MB",
              f"plain: {plain.peak_mb:.0f} MB; lli: {lli.peak_mb:.0f} MB",
              ours.peak_mb / plain.peak_mb, "plain's", MOST_MEMORY)


def compare_instrumented(builds: programs.Builds, rounds: int, folder: Path) -> None:
    """From the start of main to the exit, so that writing the profile is included and compiling is not."""
    name, arguments = builds.program.name, builds.program.arguments
    commands: list[measure.Command] = [[*JIT, "--profile-generate", folder / "jit.profraw", builds.bitcode()],
                                       builds.counting(folder / "clang.profraw")]
    runs = [timeline.record([*command, *arguments], rounds) for command in commands]
    check_agreement(name, *runs)
    ours, theirs = (run.whole - run.start_up for run in runs)
    ratio_row(f"{name}, instrumented, once compiled", f"{ours:.2f} s", f"clang with compiler-rt: {theirs:.2f} s",
              ours / theirs, "the time", 1)


def compare(name: str, release: str, folder: Path) -> None:
    case = CASES[name]
    builds = programs.Builds(case.describe(), release)
    bitcode, arguments, optimised = builds.bitcode(), builds.program.arguments, folder / "optimised.bc"
    guided = [builds.guided(), *arguments]
    optimising = measure.run([f"opt-{release}", "-O2", bitcode, "-o", optimised])
    round_seconds = timeline.record(guided, TRIAL_ROUNDS).settled_round

    def rounds_for(seconds: float) -> int:
        return max(1, round(seconds / round_seconds))

    def race(rounds: int) -> tuple[Timeline, Timeline, Timeline, Timeline]:
        runs = (timeline.record([*JIT, "--reoptimize", bitcode, *arguments], rounds),
                timeline.record([*JIT, bitcode, *arguments], rounds),
                timeline.record([f"lli-{release}", optimised, *arguments], rounds).after(optimising),
                timeline.record(guided, rounds))
        check_agreement(name, *runs)
        return runs

    report_short(name, case.short_speedup, *race(rounds_for(SHORT_SECONDS))[:3])
    report_long(name, *race(rounds_for(case.long_seconds)))
    if case.times_instrumented:
        compare_instrumented(builds, rounds_for(INSTRUMENTED_SECONDS), folder)
