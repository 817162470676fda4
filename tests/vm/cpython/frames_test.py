"""Python's frames where they are hard to get."""
import subprocess
from pathlib import Path

import harness
from pythons import PROGRAMS, SAMPLERS, PythonTest, python


class FramesTest(PythonTest):
    @harness.counts_samples
    def test_deep_stacks_are_whole(self):
        for version, plain, through_c in ("3.9", 300, 100), ("3.11", 3000, 200), ("3.13", 3000, 200):
            for sampler in SAMPLERS:
                with self.subTest(version=version, sampler=sampler):
                    self.profile(version, "deep.py", plain, through_c, sampler=sampler)
                    call = " |" if version == "3.9" else ""
                    expected = f"| <module>{call} through_c" + " | through_c" * (through_c - 1)
                    self.assert_mostly(self.python_stacks(), "bottom",
                                       expected + f"{call} plain" * plain + f"{call} bottom")

    @harness.counts_samples
    def test_pythons_frames_outlast_the_copy_of_the_machines_stack(self):
        self.profile("3.11", "deep.py", 1, 2500)
        stacks = [stack for stack, _ in self.stacks() if "bottom" in stack]
        self.assertEqual({(*stack[:2], stack.count("through_c")) for stack in stacks},
                         {("[cut short]", "<module>", 2500)})

    @harness.counts_samples
    def test_a_recursion_beyond_our_limit_works_and_is_marked(self):
        self.assertEqual(self.profile("3.12", "deep.py", 20000, 1).stdout, "returned\n")
        self.assertEqual({stack[0] for stack, _ in self.stacks() if "bottom" in stack}, {"[cut short]"})

    @harness.counts_samples
    def test_code_at_a_reused_address_gets_its_own_name(self):
        for version in "3.10", "3.11", "3.14":
            with self.subTest(version):
                self.profile(version, "reuse.py")
                pairs = {(caller, callee) for stack, _ in self.stacks() for caller in stack for callee in stack
                         if caller.startswith("made_") and callee.startswith("witness_")}
                self.assertGreater(len(pairs), 100)
                self.assertEqual([pair for pair in pairs if int(pair[0][-1]) % 2 != int(pair[1][-1])], [])
                for row in self.report()["rows"]:
                    if row["name"].startswith("made_"):
                        self.assertEqual(Path(row["file"]).stem, row["name"])

    @harness.counts_samples
    def test_attach(self):
        for version in "3.9", "3.11", "3.14":
            with subprocess.Popen([python(version), PROGRAMS / "serve.py"], stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE) as target:
                target.stdout.readline()
                for sampler in SAMPLERS:
                    with self.subTest(version=version, sampler=sampler):
                        self.call(harness.JITSCOPE, "attach", target.pid, "--sampler", sampler, "--duration", 0.4)
                        self.assert_mostly(self.python_stacks(), "|", "serve")

    @harness.counts_samples
    def test_native_libraries_lie_under_their_python_callers(self):
        self.record(python("3.13"), PROGRAMS / "numeric.py",
                    env={"OPENBLAS_NUM_THREADS": 1, "OPENBLAS_CORETYPE": "Haswell"})
        stacks = self.stacks()
        for caller, callee in ("sorts", "array_sort"), ("multiplies", "gemm"), ("compiled", "kernel"):
            under = [(stack, count) for stack, count in stacks if caller in stack]
            right = sum(count for stack, count in under
                        if stack[0] == "_start" and any(callee in name for name in stack[stack.index(caller):]))
            self.assertGreater(right, max(20, 0.7 * sum(count for _, count in under)), under)

    @harness.counts_samples
    def test_a_program_that_embeds_libpython(self):
        home = python("3.12").parents[1]
        self.call("gcc", "-no-pie", "-fno-pie", "-pthread", PROGRAMS / "embedder.c", "-o", "embedder",
                  home / "lib/libpython3.12.so", f"-Wl,-rpath,{home}/lib")
        self.record("./embedder", PROGRAMS / "reuse.py", env={"PYTHONHOME": home})
        self.assert_mostly(self.python_stacks(), "spin", "spin")

    @harness.counts_samples
    def test_a_second_interpreter_lies_under_the_first(self):
        self.profile("3.14", "interpreters.py", PROGRAMS / "deep.py", 1, 1)
        stacks = self.python_stacks()
        self.assert_mostly(stacks, "bottom", "through_c plain bottom")
        self.assertTrue(all(stack.startswith("| <module> host |") for stack in stacks if "bottom" in stack), stacks)

    @harness.counts_samples
    def test_the_users_own_trampolines_double_no_frame_and_their_files_stay(self):
        for option, file in ("perf", "/tmp/perf-{}.map"), ("perf_jit", "/tmp/jit-{}.dump"):
            with self.subTest(option):
                self.profile("3.13", "deep.py", 2, 1, options=("-X", option))
                Path(file.format(self.report("--by", "thread")["rows"][0]["pid"])).unlink()
                self.assert_mostly(self.python_stacks(), "bottom", "| <module> | through_c | plain | plain | bottom")

    def test_nothing_is_switched_on(self):
        self.record(python("3.13"), "-c", "import sys; assert not sys.is_stack_trampoline_active()")


if __name__ == "__main__":
    harness.main()
