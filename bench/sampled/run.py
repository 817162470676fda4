"""What a sample profile gains on inputs that it was not trained on, beside instrumented PGO: `run.py [SUBJECT...]`."""
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

import measure
from sampled.subjects import SUBJECTS, Subject

TARGET = 4
TRAINING_SIZE, COUNTED_SIZE, TIMED_SIZE = 40, 1, 8
TIMINGS = 5
# It does nothing without a profile. docs/sampled-pgo.md says why it helps.
SHORT_LOOPS = ["-mllvm", "-loop-vectorize-with-block-frequency=false"]


@dataclass
class Ratios:
    """To the build with no profile."""
    instructions: list[float] = field(default_factory=list)
    times: list[float] = field(default_factory=list)


def count_instructions(command: measure.Command) -> int:
    report = measure.run(["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null",
                          *command])
    return int(re.findall(r"I +refs: +([\d,]+)", report.stderr)[0].replace(",", ""))


def build(subject: Subject, flags: Sequence[str], scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    subject.build(flags, folder)
    return folder


def sample(subject: Subject, training: Sequence[str], plain: Path, scratch: Path) -> str:
    script = " && ".join(" ".join(f"'{word}'" for word in subject.inputs[name](plain, TRAINING_SIZE))
                         for name in training)
    measure.run([measure.JITSCOPE, "run", "-F", 10000, "--", "sh", "-c", script], cwd=scratch)
    measure.run([measure.JITSCOPE, "report", "--format", "llvm-sample", "-o", "sampled.prof"], cwd=scratch)
    return f"-fprofile-sample-use={scratch}/sampled.prof"


def count(subject: Subject, training: Sequence[str], counting: Path, scratch: Path) -> str:
    raw = [scratch / f"{name}.profraw" for name in training]
    for name, path in zip(training, raw):
        measure.run(subject.inputs[name](counting, TIMED_SIZE), env={"LLVM_PROFILE_FILE": str(path)})
    measure.run(["llvm-profdata-22", "merge", *raw, "-o", scratch / "counted.profdata"])
    return f"-fprofile-use={scratch}/counted.profdata"


def compare(subject: Subject, scratch: Path) -> dict[str, dict[str, Ratios]]:
    """By input, then by kind of build."""
    plain, counting = build(subject, [], scratch), build(subject, ["-fprofile-generate"], scratch)
    results: dict[str, dict[str, Ratios]] = defaultdict(lambda: defaultdict(Ratios))
    for number, training in enumerate(subject.trainings):
        use = sample(subject, training, plain, scratch)
        builds = {"sampled": build(subject, [use], scratch)}
        if training not in subject.trainings[:number]:
            builds["flag"] = build(subject, [use, *SHORT_LOOPS], scratch)
            builds["counted"] = build(subject, [count(subject, training, counting, scratch)], scratch)
        for name, command in subject.inputs.items():
            if name in training:
                continue
            instructions = count_instructions(command(plain, COUNTED_SIZE))
            # In turns, so that a busy spell of the machine hits all alike.
            times = [{folder: measure.run(command(folder, TIMED_SIZE)).cpu for folder in (plain, *builds.values())}
                     for _ in range(TIMINGS)]
            for kind, folder in builds.items():
                ratios = results[name][kind]
                ratios.instructions.append(count_instructions(command(folder, COUNTED_SIZE)) / instructions)
                ratios.times.append(min(turn[folder] for turn in times) / min(turn[plain] for turn in times))
    return results


def gain(ratios: Sequence[float]) -> float:
    return 100 * (1 - statistics.geometric_mean(ratios))


def show(subject: Subject, results: dict[str, dict[str, Ratios]]) -> None:
    for name, kinds in results.items():
        each = ", ".join(f"{gain([ratio]):.1f}%" for ratio in kinds["sampled"].instructions)
        measure.row(f"{subject.name}: {name}", each, f"{gain(kinds['counted'].instructions):.1f}%", "", "", True)
    totals = {kind: Ratios([ratio for kinds in results.values() for ratio in kinds[kind].instructions],
                           [ratio for kinds in results.values() for ratio in kinds[kind].times])
              for kind in ("sampled", "flag", "counted")}
    for kind, case in ("sampled", "mean"), ("flag", "mean, with the vectoriser's flag"):
        ours, peer = totals[kind], totals["counted"]
        measure.row(f"{subject.name}: {case}", f"{gain(ours.instructions):.1f}%", f"{gain(peer.instructions):.1f}%",
                    f"CPU time: {gain(ours.times):.1f}% off; instrumented {gain(peer.times):.1f}%", f"{TARGET}%",
                    gain(ours.instructions) >= TARGET)


def main() -> None:
    measure.heading("Instructions that sampled PGO takes off other inputs; the peer is instrumented PGO")
    for name in sys.argv[1:] or SUBJECTS:
        subject = SUBJECTS[name]()
        with tempfile.TemporaryDirectory() as scratch:
            show(subject, compare(subject, Path(scratch)))


if __name__ == "__main__":
    main()
