"""What the tests of CPython's reader share."""
from collections import Counter
from pathlib import Path

import harness
from shares import SharesTest

PROGRAMS = Path(__file__).with_name("programs")
SAMPLERS = ("perf", "timer")
EVAL_LOOP = "_PyEval_EvalFrameDefault"


def python(version):
    """3.11 is Debian's, which is stripped. 3.13 has numpy and numba."""
    if version == "3.11":
        return Path("/usr/bin/python3.11")
    return harness.DEPS / ("python" if version == "3.13" else f"python-{version}") / "bin/python3"


class PythonTest(SharesTest):
    def profile(self, version, program, *arguments, sampler="perf", options=(), env=None):
        return self.record(python(version), "-S", *options, PROGRAMS / program, *arguments,
                           flags=("--sampler", sampler), env=env)

    def python_stacks(self):
        """Counts stacks by their Python functions, with each call of the eval loop as "|"."""
        own = {row["name"] for row in self.report()["rows"] if row["file"] and Path(row["file"]).parent == PROGRAMS}
        own |= {"|", "[unknown]", "[cut short]"}
        counts = Counter()
        for stack, count in self.stacks():
            names = ("|" if name.startswith(EVAL_LOOP) else name for name in stack)
            counts[" ".join(name for name in names if name in own)] += count
        return counts

    def assert_mostly(self, stacks, function, expected):
        """Of the stacks through the function, nearly all end as expected, and are whole."""
        through = {stack: count for stack, count in stacks.items() if function in stack.split()}
        right = sum(count for stack, count in through.items() if stack.endswith(expected) and "[" not in stack)
        self.assertGreater(right, max(5, 0.85 * sum(through.values())), (expected, through or stacks))
