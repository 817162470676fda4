"""What the tests of the samplers share."""
import subprocess
import time
from pathlib import Path

import harness
from shares import SharesTest

CHURN = harness.PROGRAMS / "churn"
CROWD = harness.PROGRAMS / "crowd"
SCENARIOS = harness.PROGRAMS / "scenarios"
WITHOUT_PERF = (harness.PROGRAMS / "refuse", "perf")
SAMPLERS = ("perf", "timer")


def status_of(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(key + ":"))


def truth_of(churn_output):
    return {words[1]: float(words[2]) for words in map(str.split, churn_output.splitlines()) if words[0] == "TRUTH"}


class SamplingTest(SharesTest):
    def start(self, *command, **options):
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        child = subprocess.Popen([str(word) for word in command], cwd=self.dir, text=True, **pipes, **options)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def remove_maps_later(self, *pids):
        for pid in pids:
            self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)

    def remove_sampled_maps_later(self):
        self.remove_maps_later(*{row["pid"] for row in self.report("--by", "thread")["rows"]})
