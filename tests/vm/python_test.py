"""Python 3.12 and later show their functions in the stacks."""
from pathlib import Path

import harness

PYTHON = harness.DEPS / "python/bin/python3"
PROGRAM = "def stir(n):\n    x = 1\n    for i in range(n):\n        x = (x * 31 + i) % 1000003\n\n\nstir(4000000)\n"


class PythonTest(harness.TestCase):
    @harness.counts_samples
    def test_functions_are_named_by_map_and_by_dump(self):
        (self.dir / "hot.py").write_text(PROGRAM)
        for variables in {}, {"PYTHON_PERF_JIT_SUPPORT": 1, "PYTHONPERFSUPPORT": 0}:
            self.record(PYTHON, "hot.py", env=variables)
            report = self.report()
            stir = next(row for row in report["rows"] if row["name"] == "stir")
            self.assertEqual(stir["file"], str(self.dir / "hot.py"))
            self.assertGreater(stir["total"], report["samples"] * 0.7)
            for row in self.report("--by", "thread")["rows"]:
                self.assertFalse(Path(f"/tmp/perf-{row['pid']}.map").exists())
                Path(f"/tmp/jit-{row['pid']}.dump").unlink(missing_ok=True)


if __name__ == "__main__":
    harness.main()
