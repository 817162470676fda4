"""When each round of a program ended, by the clock. One long run thus stands for runs of every shorter length."""
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import measure


@dataclass
class Timeline:
    lines: list[str]
    times: list[float]  # from launch to each line: the first is the program's start, and the rest end its rounds
    whole: float  # from launch to exit
    peak_mb: float

    @property
    def start_up(self) -> float:
        return self.times[0]

    @property
    def settled_round(self) -> float:
        """The median time of a round, in the last quarter of the run."""
        late = self.times[(len(self.times) - 1) * 3 // 4:]
        return statistics.median(end - start for start, end in zip(late, late[1:]))

    def after(self, step: measure.Usage) -> "Timeline":
        """This run with a step that had to come before it."""
        return Timeline(self.lines, [step.wall + moment for moment in self.times], step.wall + self.whole,
                        max(step.peak_mb, self.peak_mb))


def record(command: measure.Command, rounds: int) -> Timeline:
    words = [str(word) for word in [*command, rounds]]
    lines, times = [], []
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        with subprocess.Popen([*measure.peak_meter(peak.name), *words], stdout=subprocess.PIPE, text=True) as child:
            for line in child.stdout or ():
                times.append(time.perf_counter() - start)
                lines.append(line)
        whole = time.perf_counter() - start
        if child.returncode != 0 or len(lines) != rounds + 1:
            sys.exit(f"{' '.join(words)} ended with status {child.returncode} after {len(lines)} lines")
        return Timeline(lines, times, whole, int(peak.read()) / 1024)
