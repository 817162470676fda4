"""Sample profiles of JIT code, and `jitscope jit --profile-use` with them."""
import re

import harness
import jit
from harness import JITSCOPE
from known_counts import FLAGS, SOURCE, offset_of, parse

# Too large for an inliner that does not know that the call is hot.
STATEMENTS = "".join(f"sink = sink * x + {number};" for number in range(30))
PROGRAM = f"""volatile unsigned sink;
static void large(unsigned x) {{
    {STATEMENTS}
}}
int main(int argc, char **argv) {{
    large(argc);
    if (argc > 5)
        large(sink);
    return 0;
}}
"""
PROFILE = """main:900000:10000
 1: large:800000
  1: 10000
 2: 10000
 3: large:800000
  1: 10000
 4: 10000
"""


class SamplesTest(jit.TestCase):
    def keeps_large(self, *flags):
        return "large" in self.jit("--print-events", *flags, "prog.bc").stderr

    def refusal(self, profile, program="prog.bc"):
        return self.jit("--profile-use", profile, program, status=jit.FAILED).stderr

    def test_a_profile_inlines_what_clang_would(self):
        def check():
            self.program(PROGRAM, "-fdebug-info-for-profiling")
            self.write("prog.prof", PROFILE)
            for flags in [], ["-fprofile-sample-use=prog.prof"]:
                assembly = self.tool("clang", "-O2", "-g", *flags, "-S", "prog.c", "-o", "-").stdout
                self.assertEqual("\nlarge:" in assembly, not flags)
            self.assertTrue(self.keeps_large())
            self.assertFalse(self.keeps_large("--profile-use", "prog.prof"))
        self.each_release(check)

    def test_every_form_of_the_profile_works(self):
        self.program(PROGRAM)
        self.write("prog.prof", PROFILE + "elsewhere:5:5\n 1: gone:5\n  1: 5\n")
        for flags in ["--binary"], ["--extbinary"], ["--extbinary", "--compress-all-sections", "--use-md5"]:
            self.tool("llvm-profdata", "merge", "--sample", *flags, "prog.prof", "-o", "prog.bin")
            self.assertFalse(self.keeps_large("--profile-use", "prog.bin"), flags)
        (self.dir / "saved.prof").write_bytes(("\ufeff# by hand\n\n" + PROFILE).rstrip().replace("\n", "\r\n").encode())
        self.assertFalse(self.keeps_large("--profile-use", "saved.prof"))

    def test_a_profile_that_cannot_be_applied_is_refused(self):
        self.program(PROGRAM)
        for text, complaint in (("main:5:1\n 1: 2\n x\n", r"bad\.prof.*3"),
                                ("other:5:1\n 1: 2\n", "has none of the IR's functions"),
                                ("main:5:1\n 40: 5\n", "main has changed(.|\n)*record again"),
                                ("main:5:1\n 2: large:5\n  1: 5\n", "main has changed"),
                                ("[main:1 @ large]:5:1\n 1: 5\n", "calling contexts"),
                                ("main:5:1\n 1: 5\n !CFGChecksum: 7\n", "pseudo-probes")):
            self.assertRegex(self.refusal(self.write("bad.prof", text)), complaint)
        self.tool("llvm-profdata", "merge", "--sample", "--extbinary", self.write("prog.prof", PROFILE), "-o", "cut")
        (self.dir / "cut").write_bytes((self.dir / "cut").read_bytes()[:-9])
        self.assertRegex(self.refusal("cut"), "cut: .*offset")
        self.assertRegex(self.refusal("prog.prof", self.program(PROGRAM, "-g0")), "no line tables.*-gline-tables-only")

    def test_a_changed_function_gets_a_warning_and_no_samples(self):
        self.program(PROGRAM.replace("argv) {", "argv) {\n\n\n\n\n"))
        self.write("prog.prof", PROFILE + "large:5:1\n 1: 5\n")
        result = self.jit("--print-events", "--profile-use", "prog.prof", "prog.bc")
        self.assertRegex(result.stderr, "warning: main has changed since it was profiled(.|\n)*large")

    def sample(self, *command):
        result = self.record(*command, 20_000_000, flags=["-F", 10000])
        self.call(JITSCOPE, "report", "--format", "llvm-sample", "-o", "jit.prof")
        profile = parse((self.dir / "jit.prof").read_text())
        self.assertLessEqual(set(profile), {"main", "step", "quick", "slow", "add_to_cells"})
        step = profile["step"]
        self.assertLess(step.at(offset_of("never")) * 20, step.at(offset_of("eighth")))
        self.assertEqual(set(step.targets_at(offset_of("indirect"))), {"quick", "slow"})
        self.assertEqual(set(step.targets_at(offset_of("direct"))), {"add_to_cells"})
        self.assertEqual([name for _, name in step.inlinees], ["stir"])
        self.assertGreater(len([line for line, _ in step.lines if line == offset_of("halves")]), 1)
        return result.stdout

    @harness.counts_samples
    def test_a_recording_of_the_jit_guides_it_and_clang(self):
        program = self.bitcode(SOURCE, *FLAGS)
        for engine in "mcjit", "orc":
            printed = self.sample(JITSCOPE, "jit", "--engine", engine, program)
        guided = self.jit("--profile-use", "jit.prof", program, 20_000_000)
        self.assertEqual((guided.stdout, guided.stderr), (printed, ""))
        built = self.tool("clang", "-O2", *FLAGS, "-fprofile-sample-use=jit.prof", "-S", "-emit-llvm", SOURCE,
                          "-o", "-")
        self.assertTrue(re.search(r"icmp eq ptr %\w+, @_ZL5quickj", built.stdout))

    @harness.counts_samples
    def test_a_recording_of_lli(self):
        self.tool("clang", "-O2", *FLAGS, "-c", "-emit-llvm", SOURCE, "-o", "prog.bc")
        self.sample(f"lli-{self.release}", "prog.bc")

    def test_jit_code_without_line_tables_is_not_passed_over_for_its_host(self):
        self.record(JITSCOPE, "jit", self.bitcode(SOURCE, "-g0"), 5_000_000)
        message = self.call(JITSCOPE, "report", "--format", "llvm-sample", status=1).stderr
        self.assertIn("the JIT code of known_counts.bc has no line tables", message)


if __name__ == "__main__":
    harness.main()
