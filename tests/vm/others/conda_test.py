"""conda-forge's Julia, Ruby and Erlang."""
import os
import re
import shutil

import harness
from erlang_test import CALLS, ErlangChecks
from unharmed import PROGRAMS, UnharmedTest

JULIA = harness.DEPS / "julia/bin/julia"
RUBY = harness.DEPS / "ruby/bin/ruby"


class JuliaTest(UnharmedTest):
    @harness.counts_samples
    def test_run(self):
        for _ in self.each_unharmed_run(JULIA, PROGRAMS / "hot.jl"):
            self.assert_named()
            stack, _ = max(self.stacks(), key=lambda pair: pair[1])
            self.assertEqual(stack[stack.index("stir!") + 1], "mix")
            self.assertEqual([row["name"] for row in self.report()["rows"] if row["name"].endswith(";")], [])

    @harness.counts_samples
    def test_turned_off_it_gives_the_switch(self):
        self.record(JULIA, PROGRAMS / "hot.jl", flags=["--no-runtime-flags"], env=self.environment)
        self.assertIn("ENABLE_GDBLISTENER=1", self.notes())


class RubyTest(UnharmedTest):
    @harness.counts_samples
    def test_the_switch_in_the_note_names_its_code(self):
        self.record(RUBY, "--yjit", PROGRAMS / "hot.rb")
        self.record(RUBY, re.search(r"ruby is given ([-\w]+)", self.notes())[1], PROGRAMS / "hot.rb")
        self.remove_files_of_recorded()
        self.assertIn("stir", self.jit_rows()[0]["name"])


class ErlangReleasesTest(ErlangChecks):
    def record_calls(self, root):
        self.record(root / "bin/escript", CALLS, env={"PATH": f"{root}/bin:{os.environ['PATH']}"})
        self.assert_callers()

    @harness.counts_samples
    def test_the_first_with_a_jit(self):
        self.record_calls(harness.DEPS / "erlang-24")

    @harness.counts_samples
    def test_a_stripped_one_that_does_not_export_its_list(self):
        root = harness.DEPS / "erlang-29/lib/erlang"
        programs, = root.glob("erts-*/bin")
        shutil.copytree(programs, self.dir / "bin")
        self.call("strip", "bin/beam.smp")
        self.record("bin/erlexec", "-noshell", "-boot", "no_dot_erlang", "-run", "escript", "start", "-extra", CALLS,
                    env={"ROOTDIR": root, "BINDIR": self.dir / "bin", "EMU": "beam", "PROGNAME": "erl"})
        self.assert_callers()
        self.assert_lines()


if __name__ == "__main__":
    harness.main()
