"""Whole stacks under real runtimes."""
from pathlib import Path

import harness

FIXTURES = harness.ROOT / "tests/object/fixtures"

PYTHON_PROGRAM = """
import os, time
print(os.getpid())
def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
def work():
    while time.process_time() < 0.8:
        sorted(range(18), key=fibonacci)
work()
"""

NODE_PROGRAM = """
function inner(n) { let sum = 0; for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003; return sum; }
function outer() { while (process.cpuUsage().user < 500000) inner(100000); }
outer();
"""


class RuntimesTest(harness.TestCase):
    def share(self, condition):
        stacks = self.stacks()
        return sum(count for stack, count in stacks if condition(stack)) / sum(count for _, count in stacks)

    @harness.counts_samples
    def test_lli_with_code_that_omits_frame_pointers(self):
        self.call("clang-19", "-O2", "-g", "-fomit-frame-pointer", "-emit-llvm", "-c", FIXTURES / "kernel.c",
                  FIXTURES / "main.c")
        self.call("llvm-link-19", "kernel.bc", "main.bc", "-o", "program.bc")
        self.record("lli-19", "-jit-kind=mcjit", "program.bc", 80000)
        self.assertGreaterEqual(self.share(lambda stack: stack[0] == "_start" and "main" in stack), 0.95)
        callers = {tuple(stack[-3:]) for stack, _ in self.stacks() if stack[-1] == "plain"}
        self.assertEqual(callers, {("main", "entry", "plain")})

    @harness.counts_samples
    def test_python_with_its_own_frames(self):
        (self.dir / "app.py").write_text(PYTHON_PROGRAM)
        for flags in ([], ["-X", "perf_jit"]):
            with self.subTest(flags=flags):
                pid = self.record(harness.DEPS / "python/bin/python3.13", *flags, "app.py").stdout.strip()
                Path(f"/tmp/jit-{pid}.dump").unlink(missing_ok=True)
                # The C function main leaves by a tail call to Py_BytesMain.
                self.assertGreaterEqual(
                    self.share(lambda stack: stack[0] == "_start" and "Py_BytesMain" in stack), 0.95)
                own = {"<module>", "work", "fibonacci"}
                outermost = ["<module>", "work", "fibonacci"]
                self.assertGreater(
                    self.share(lambda stack: [name for name in stack if name in own][:3] == outermost), 0.85)

    @harness.counts_samples
    def test_node_keeps_the_function_that_a_bytecode_handler_runs_for(self):
        (self.dir / "app.js").write_text(NODE_PROGRAM)
        self.record("node", "--no-opt", "--no-sparkplug", "app.js")
        self.assertLess(self.share(lambda stack: stack[0] == "[cut short]"), 0.05)
        # Only `inner` multiplies.
        callers = {
            tuple(stack[-3:-1])
            for stack, _ in self.stacks() if stack[-1] == "Builtins_MulSmiHandler" and "outer" in stack}
        self.assertEqual(callers, {("outer", "inner")})


if __name__ == "__main__":
    harness.main()
