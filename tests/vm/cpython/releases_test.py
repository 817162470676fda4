"""Every release of CPython is read from its own memory."""
import json

import harness
from pythons import PROGRAMS, PythonTest, python

RELEASES = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15")


class ReleasesTest(PythonTest):
    def check_tour(self, version, sampler):
        self.profile(version, "tour.py", sampler=sampler)
        stacks = self.python_stacks()
        is_old = version in ("3.9", "3.10")
        # From 3.11, a call from Python to Python stays in the same call of the eval loop.
        call = " | " if is_old else " "
        init = " | " if version in ("3.11", "3.12") else call
        awaits = " | " if version == "3.11" else call
        main = f"| <module>{call}main"
        for function, expected in {
            "generator": f"{main} | generator{call}spin",
            "inner_coroutine": f"{main} | outer_coroutine{awaits}inner_coroutine{call}spin",
            "construct": f"{main}{call}construct{init}{'' if is_old else 'Shape.'}__init__{call}spin",
            "sort_key": f"{main} | sort_key{call}spin",
            "größe_関数": f"{main}{call}größe_関数{call}spin",
            "in_child": f"{main}{call}in_child{call}spin",
            "in_thread": f"in_thread{call}spin",
            "without_the_gil": "without_the_gil",
        }.items():
            self.assert_mostly(stacks, function, expected)
        self.assertNotIn("__init__", {row["file"] for row in self.report()["rows"]})

    @harness.counts_samples
    def test_each_kind_of_frame_lies_in_its_eval_loop(self):
        for version in RELEASES:
            with self.subTest(version):
                self.check_tour(version, "perf")

    @harness.counts_samples
    def test_the_same_under_the_timer(self):
        for version in "3.9", "3.11", "3.14t":
            with self.subTest(version):
                self.check_tour(version, "timer")

    @harness.counts_samples
    def test_shares_by_function_and_by_line(self):
        source = (PROGRAMS / "split.py").read_text().split("\n")
        marks = {number: text.partition("# ")[2] for number, text in enumerate(source, 1)}
        for version in RELEASES:
            with self.subTest(version):
                truth = json.loads(self.profile(version, "split.py", 0.6).stdout)
                own = [row for row in self.report()["rows"] if row["file"] == str(PROGRAMS / "split.py")]
                totals = {row["name"]: row["total"] for row in own}
                functions = ("arithmetic", "calls", "lines")
                self.assert_shares({name: totals[name] for name in functions},
                                   {name: truth[name] for name in functions}, points=8)
                self.assertEqual(source[next(row["line"] for row in own if row["name"] == "calls") - 1], "def calls():")
                lines = {marks[row["line"]]: row["total"] for row in self.report("--by", "line")["rows"]
                         if row["name"] == "lines" and marks.get(row["line"])}
                self.assert_shares(lines, {name: truth[name] for name in ("first", "second")}, points=12)

    @harness.counts_samples
    def test_cpythons_jit_stays_on_and_counts_towards_its_function(self):
        self.record(python("3.14"), "-c", "import sys; assert sys._jit.is_enabled()", env={"PYTHON_JIT": 1})
        for version in "3.13", "3.14", "3.15":
            with self.subTest(version):
                self.profile(version, "split.py", 0.3, env={"PYTHON_JIT": 1})
                self.assert_mostly(self.python_stacks(), "arithmetic", "| <module> arithmetic")

    def test_an_older_release_is_named_in_a_note(self):
        self.profile("3.8", "split.py", 0.1)
        self.assertIn("Python 3.8 are unnamed", self.notes())


if __name__ == "__main__":
    harness.main()
