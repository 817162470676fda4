"""`jitscope jit --reoptimize`: programs cannot tell that their code was replaced."""
import re

import harness
import jit

EAGER = ("--reoptimize", "--hot-count", "20000", "--print-promotions")


class Tiering(jit.TestCase):
    def check_program(self, source, status, replaced):
        """Runs a program that waits for its loops to be replaced, beside the same program built ahead of time."""
        program = self.bitcode(jit.SOURCES / source)
        self.tool("clang++", "-Xclang", "-disable-llvm-passes", program, "-o", "native")
        expected = self.call("./native", status=status).stdout
        for flags in [], ["--engine", "mcjit", "--profile-generate", "jit.profraw"]:
            result = self.jit(*flags, program, status=status)
            self.assertEqual((result.stdout, result.stderr), (expected, ""))
        for engine in "orc", "mcjit":
            result = self.jit("--engine", engine, *EAGER, program, "wait", status=status)
            self.assertEqual(result.stdout, expected)
            self.assertNotIn("warning", result.stderr)
            for remark in replaced:
                self.assertRegex(result.stderr, remark)

    def test_c_keeps_its_pointers_globals_and_frames(self):
        replaced = ["recompiled apply", "promoted to collatz", "running loop of nested", "running loop of turn",
                    "running loop of awkward"]
        self.each_release(lambda: self.check_program("tiers.c", 0, replaced))

    def test_cxx_keeps_its_constructors_threads_and_exceptions(self):
        replaced = [r"promoted to \w+Square4area", r"running loop of \w+measure"]
        self.each_release(lambda: self.check_program("shapes.cpp", 42, replaced))

    def test_workloads_print_the_same_in_every_mode(self):
        remarks = {}
        for name in "ast", "query", "sort", "dispatch":
            program = self.bitcode(harness.WORKLOADS / f"{name}.c")
            expected = self.jit(program, 20).stdout
            self.assertEqual(self.jit("--profile-generate", "jit.profraw", program, 20).stdout, expected)
            self.assertEqual(self.jit(*EAGER, program, 20).stdout, expected)
            used = self.jit("--profile-use", "jit.profraw", "--print-promotions", program, 20)
            self.assertEqual(used.stdout, expected)
            remarks[name] = re.findall(r"times: (.*)", used.stderr)
        self.assertEqual(remarks["dispatch"], ["left alone; its commonest targets take 46%"])
        self.assertEqual(remarks["query"], ["promoted to get_int32 (100%)", "promoted to less (65%), at_least (35%)",
                                            "promoted to get_int64 (67%), get_int32 (33%)",
                                            "promoted to sum (67%), maximum (33%)"])

    def test_ir_that_forbids_optimising_draws_a_warning(self):
        program = self.program("int main(void) { return 0; }", "-O0")
        self.assertIn("made at -O0", self.jit("--reoptimize", program).stderr)


if __name__ == "__main__":
    harness.main()
