"""conda-forge's Julia, Deno, Ruby and Erlang."""
import os
import re
import shutil
import signal

import harness
from erlang_test import CALLS, ErlangChecks
from unharmed import PROGRAMS, UnharmedTest, files_of

DENO = harness.DEPS / "deno/bin/deno"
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


class DenoTest(UnharmedTest):
    def setUp(self):
        super().setUp()
        self.environment["DENO_NO_UPDATE_CHECK"] = "1"

    @harness.counts_samples
    def test_run(self):
        for _ in self.each_unharmed_run(DENO, "run", PROGRAMS / "hot.js"):
            self.assertIn("stir", [row["name"] for row in self.jit_rows()[:2]])
            self.assert_named()

    def test_a_brief_program_sees_nothing_and_leaves_nothing(self):
        script = "console.log(Deno.args, Deno.env.get('DENO_V8_FLAGS'), [...Deno.readDirSync('.')])"
        self.assertEqual(len(list(self.each_unharmed_run(DENO, "eval", script, "word"))), 2)

    def test_a_limit_on_files_is_not_reached_for_our_sake(self):
        self.call("prlimit", "--fsize=200000", *self.run_words(), DENO, "eval", "1", env=self.environment)

    def test_a_killed_recorder_leaves_nothing(self):
        script = "console.log(Deno.pid); await new Response(Deno.stdin.readable).text(); console.log('done')"
        child, pid = self.start(*self.run_words(), DENO, "eval", script)
        self.wait_until(lambda: not files_of(pid))
        child.send_signal(signal.SIGKILL)
        self.assertEqual(child.communicate(), ("done\n", ""))
        self.assertEqual(files_of(pid) + list(self.work.iterdir()), [])

    @harness.counts_samples
    def test_behind_a_wrapper_the_switch_in_the_note_names_its_code(self):
        command = "env", DENO, "run", PROGRAMS / "hot.js"
        self.record(*command, env=self.environment)
        self.record(*command, env={**self.environment,
                                   "DENO_V8_FLAGS": re.search(r"DENO_V8_FLAGS=(\S+)\.", self.notes())[1]})
        kept = [path.suffix for pid in self.pids() for path in files_of(pid)]
        self.remove_files_of_recorded()
        self.assertEqual(kept, [".map"])
        self.assert_named()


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
