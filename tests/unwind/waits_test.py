"""Stacks of waiting threads, whose samples have no frame pointer, in each way that C is commonly built."""
import shutil
from collections import Counter
from pathlib import Path

import harness

SOURCE = Path(__file__).with_name("waits.c")
COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)]
KEEP = "-fno-omit-frame-pointer"
BUILDS = ["-O0"], ["-O2"], ["-O2", KEEP, "-fstack-clash-protection", "-fcf-protection", "-fno-plt"]
CUT = "[cut short]"

# The frames between run_case and the C library, for each thread.
TRUE_STACKS = {"plain": ["plain"], "pushed": ["pushed"], "large": ["large"], "switched": ["switched"],
               "split": ["split"], "realigned": ["realigned", "align"], "variable": ["variable", "allocate"],
               "generated": ["generated", "[unknown]"], "called_back": ["called_back"],
               "stepped": ["stepped", "changes_step", "allocate"],
               "recursive": ["recursive", "recurse", "recurse", "recurse"]}
AMBIGUOUS = {"called_back", "recursive"}


class WaitsTest(harness.TestCase):
    def longest_wait(self, thread):
        waits = Counter({tuple(stack): count for stack, count in self.stacks("--thread", thread)
                         if stack[-1] == "[waiting: read]"})
        self.assertTrue(waits, thread)
        names = (name.removesuffix(".cold") for name in waits.most_common(1)[0][0][:-1])
        return [name for name in names if not name.endswith(("read", "syscall", "syscall_cancel")) or
                name == "start_thread"]

    def check(self, compiler, flags, may_be_cut, binding="LD_BIND_NOW=1"):
        """Left to itself, the dynamic linker litters the stack of whichever thread calls a function first."""
        self.call(compiler, *flags, "-D_GNU_SOURCE", "-pthread", SOURCE, "-o", "waits")
        self.record("env", binding, "./waits", 800, flags=["--wall"])
        for thread, expected in TRUE_STACKS.items():
            with self.subTest(compiler=compiler, flags=flags, thread=thread):
                stack = self.longest_wait(thread)
                if stack[0] == CUT and thread in may_be_cut:
                    self.assertEqual(stack[1:], expected[-1:])
                else:
                    self.assertEqual(stack[1:], ["start_thread", "run_case", *expected])

    def test_stacks_are_whole_despite_stale_frames(self):
        for compiler in COMPILERS:
            for flags in BUILDS:
                self.check(compiler, flags, AMBIGUOUS)

    def test_frames_left_by_the_dynamic_linker_are_not_believed(self):
        for compiler in COMPILERS:
            self.check(compiler, ["-O2", "-Wl,-z,lazy"], AMBIGUOUS | {"variable", "stepped"}, binding="LD_BIND_NOT=1")

    def test_code_with_no_unwind_data_gets_no_false_frame(self):
        for compiler in COMPILERS:
            self.check(compiler, ["-O2", KEEP, "-fno-asynchronous-unwind-tables"],
                       AMBIGUOUS | {"switched", "split", "realigned", "variable", "stepped"})


if __name__ == "__main__":
    harness.main()
