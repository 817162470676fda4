"""`jitscope jit --reoptimize`: programs cannot tell that their code was replaced."""
import re

import harness
import jit

EAGER = ("--reoptimize", "--hot-count", "20000", "--print-promotions")


class Tiering(jit.TestCase):
    def check_program(self, source, status, replaced):
        """Runs a program that waits for its loops to be replaced, beside the same program built ahead of time."""
        def check(*flags, argument="run"):
            result = self.jit(*flags, program, argument, status=status)
            self.assertEqual(result.stdout, expected)
            self.assertNotIn("warning", result.stderr)
            return result.stderr

        def check_tiering(engine):
            remarks = check("--engine", engine, *EAGER, argument="wait")
            for remark in replaced:
                self.assertRegex(remarks, remark)

        def check_release():
            self.bitcode(jit.SOURCES / source)
            check_tiering("mcjit")

        program = self.bitcode(jit.SOURCES / source)
        self.tool("clang++", program, "-o", "native")
        expected = self.call("./native", status=status).stdout
        check()
        check("--engine", "mcjit", "--profile-generate", "jit.profraw")
        check_tiering("orc")
        self.each_release(check_release)

    def test_c_keeps_its_pointers_globals_and_frames(self):
        replaced = ["recompiled apply", "promoted to collatz", "running loop of nested", "running loop of turn",
                    "running loop of awkward"]
        self.check_program("tiers.c", 0, replaced)

    def test_cxx_keeps_its_constructors_threads_and_exceptions(self):
        replaced = [r"promoted to \w+Square4area", r"running loop of \w+measure"]
        self.check_program("shapes.cpp", 42, replaced)

    def test_workloads_print_the_same_in_every_mode(self):
        remarks = {}
        for name in "ast", "query", "sort", "dispatch":
            program = self.bitcode(harness.WORKLOADS / f"{name}.c")
            expected = self.jit(program, 10).stdout
            self.assertEqual(self.jit("--profile-generate", "jit.profraw", program, 10).stdout, expected)
            self.assertEqual(self.jit(*EAGER, program, 10).stdout, expected)
            used = self.jit("--profile-use", "jit.profraw", "--print-promotions", program, 10)
            self.assertEqual(used.stdout, expected)
            remarks[name] = re.findall(r"times: (.*)", used.stderr)
        self.assertEqual(remarks["dispatch"], ["left alone; its commonest targets take 46%"])
        self.assertEqual(remarks["query"], ["promoted to get_int32 (100%)", "promoted to less (65%), at_least (35%)",
                                            "promoted to get_int64 (67%), get_int32 (33%)",
                                            "promoted to sum (67%), maximum (33%)"])

    def test_ir_that_names_no_cpu_gives_one_answer_in_every_engine_and_tier(self):
        program = jit.SOURCES / "no_cpu.ll"
        expected = self.jit(program).stdout
        self.assertEqual(expected.split()[0], "200000000")
        self.assertEqual(self.jit("--engine", "mcjit", program).stdout, expected)
        for engine in "orc", "mcjit":
            self.assertEqual(self.jit("--engine", engine, *EAGER, program).stdout, expected)

    def test_ir_that_forbids_optimising_draws_a_warning(self):
        program = self.program("int main(void) { return 0; }", "-O0")
        self.assertIn("made at -O0", self.jit("--reoptimize", program).stderr)


if __name__ == "__main__":
    harness.main()
