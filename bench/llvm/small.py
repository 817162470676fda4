"""Our own small programs under `jitscope jit`, beside plain -O2, and beside clang's profile-guided builds.

Each workload is given enough rounds for plain `jitscope jit` to take about 6 seconds. Every time is the CPU time of a
whole run, all threads together and the best of two, so that of --reoptimize includes starting LLVM, training and
compiling both tiers. clang's two-build PGO is trained on a twentieth of the rounds, and its time is that of the
finished program alone. Instrumented runs are a sixth as long, and ours includes compiling. clang is of the same
release as the JIT's LLVM, and every run must print the same result.
"""
import sys
from pathlib import Path

import measure

SECONDS = 6.0
RUNS = 2
TRIAL_ROUNDS = 500
SPEEDUPS = {"ast": 2.0, "query": 2.5, "sort": 1.3, "dispatch": 0.95}
MOST_BEHIND_CLANG = 1.3
JIT: measure.Command = [measure.JITSCOPE, "jit"]


def find_rounds(program: Path) -> int:
    start_up, trial = (measure.run([*JIT, program, rounds]).cpu for rounds in (0, TRIAL_ROUNDS))
    return round(SECONDS * TRIAL_ROUNDS / (trial - start_up))


def race(*commands: measure.Command) -> list[float]:
    """The best CPU time of each. They take turns, so that a slow spell of the machine falls on all alike."""
    turns = [[measure.run(command) for command in commands] for _ in range(RUNS)]
    if len({usage.stdout for turn in turns for usage in turn}) != 1:
        sys.exit(f"these print different results: {commands}")
    return [min(usage.cpu for usage in runs) for runs in zip(*turns)]


def compare(name: str, release: str, folder: Path) -> None:
    clang, source = [f"clang-{release}", "-O2"], measure.WORKLOADS / f"{name}.c"
    program, counting, guided = folder / f"{name}.bc", folder / "counting", folder / "guided"
    raw, indexed = folder / "clang.profraw", folder / "clang.profdata"
    count: measure.Command = ["env", f"LLVM_PROFILE_FILE={raw}", counting]
    measure.run([*clang, "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source, "-o", program])
    rounds = find_rounds(program)
    measure.run([*clang, "-fprofile-generate", source, "-o", counting])
    measure.run([*count, rounds // 20])
    measure.run([f"llvm-profdata-{release}", "merge", raw, "-o", indexed])
    measure.run([*clang, f"-fprofile-use={indexed}", source, "-o", guided])

    plain, ours, theirs = race([*JIT, program, rounds], [*JIT, "--reoptimize", program, rounds], [guided, rounds])
    speedup, behind = plain / ours, ours / theirs
    measure.row(f"{name}.c, --reoptimize", f"{ours:.2f} s", f"plain -O2: {plain:.2f} s",
                f"{speedup:.2f}x as fast", f"{SPEEDUPS[name]}x", speedup >= SPEEDUPS[name])
    measure.row(f"{name}.c, --reoptimize", f"{ours:.2f} s", f"clang's PGO: {theirs:.2f} s",
                f"{behind:.2f}x the time", f"at most {MOST_BEHIND_CLANG}x", behind <= MOST_BEHIND_CLANG)

    ours, theirs = race([*JIT, "--profile-generate", folder / "jit.profraw", program, rounds // 6],
                        [*count, rounds // 6])
    measure.row(f"{name}.c, instrumented", f"{ours:.2f} s", f"clang with compiler-rt: {theirs:.2f} s",
                f"{ours / theirs:.2f}x the time", "at most 1x", ours <= theirs)
