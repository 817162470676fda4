"""Python's frames when the perf sampler's threads must compete for the CPU."""
import os
from collections import Counter

import harness
from pythons import PROGRAMS, python


class CrowdTest(harness.TestCase):
    @harness.counts_samples
    def test_a_crowded_cpu_loses_no_time_and_mixes_no_stacks(self):
        # Without the right to a priority, the recorder's thread often comes too late for a sample.
        unprivileged = ("setpriv", "--bounding-set", "-sys_nice") if os.getuid() == 0 else ()
        cpu = min(os.sched_getaffinity(0))
        output = self.call(*unprivileged, "taskset", "-c", cpu, harness.JITSCOPE, "run", "--", python("3.12"), "-S",
                           PROGRAMS / "crowd.py", 8).stdout
        report, stacks = self.report(), self.stacks()
        self.assertAlmostEqual(report["samples"] / report["frequency"] / sum(map(float, output.split())), 1, delta=0.2)
        for native, caller in ("builtin_sum", "adds"), ("min_max", "compares"):
            callers = Counter()
            for stack, count in stacks:
                if native in stack:
                    callers[next((name for name in stack if name in ("adds", "compares")), None)] += count
            self.assertGreater(callers[caller], 0.9 * callers.total())
            self.assertLessEqual(set(callers), {caller, None})


if __name__ == "__main__":
    harness.main()
