"""What the tests of CPU time and of wall time share."""
import os
import shutil
from collections import Counter

import harness
from sampling import SAMPLERS, SamplingTest

IS_ROOT = os.geteuid() == 0
AS_USER = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()
# Each is a sampler, and what jitscope is run under.
WAYS = [(sampler, under) for sampler in SAMPLERS for under in {(), AS_USER}]


def truth_of(output, column=1):
    return {words[0]: float(words[column]) for words in map(str.split, output.splitlines())}


class AccountingTest(SamplingTest):
    def setUp(self):
        """An ordinary user may be unable to reach the build."""
        super().setUp()
        self.dir.chmod(0o777)
        for program in (harness.JITSCOPE, *(harness.PROGRAMS / name for name in ("phases", "short_lives", "sleepers"))):
            shutil.copy(program, self.dir)

    def profile(self, way, *command, flags=()):
        sampler, under = way
        (self.dir / "jitscope.rec").unlink(missing_ok=True)
        return self.call(*under, "./jitscope", "run", "--sampler", sampler, *flags, "--", *command)

    def seconds(self, *flags):
        """The total time of each function, and under None that of all."""
        report = self.report(*flags)
        seconds = Counter({None: report["samples"] / report["frequency"]})
        for row in report["rows"]:
            seconds[row["name"]] += row["total"] / report["frequency"]
        return seconds

    def lacks_kernel_stacks(self):
        return "may not sample the kernel" in self.notes()

    def assert_within_points(self, seconds, truth, whole, points):
        for name, expected in truth.items():
            self.assertAlmostEqual(100 * seconds[name] / seconds[None], 100 * expected / whole, delta=points,
                                   msg=f"{name} in {seconds.most_common(20)}, against {truth}")
