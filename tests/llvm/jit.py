"""The releases of LLVM that were built for, and IR for each."""
import functools
import os
import re
import subprocess
from pathlib import Path

import harness

SOURCES = Path(__file__).resolve().parent / "programs"
FAILED = 125

# The programs under test leave their memory to the end of the process.
os.environ["ASAN_OPTIONS"] = "detect_leaks=0"


@functools.lru_cache
def drivers():
    """Each release's command for `jitscope jit`, the default first."""
    usage = subprocess.run([harness.JITSCOPE, "jit", "--help"], capture_output=True, text=True, check=True).stdout
    found = {int(re.search(r"with LLVM (\d+)", usage)[1]): [harness.JITSCOPE, "jit"]}
    found.update({int(path.name.split("-")[-1]): [path] for path in sorted(harness.PROGRAMS.glob("jitscope-jit-*"))})
    return found


class TestCase(harness.TestCase):
    """Tools are those of `self.release`: the default, except inside `each_release`."""

    def setUp(self):
        super().setUp()
        self.release = next(iter(drivers()))

    def each_release(self, check, oldest=14):
        for self.release in drivers():
            if self.release >= oldest:
                with self.subTest(release=self.release):
                    check()

    def tool(self, name, *arguments, **options):
        return self.call(f"{name}-{self.release}", *arguments, **options)

    def jit(self, *arguments, **options):
        return self.call(*drivers()[self.release], *arguments, **options)

    def write(self, name, text):
        (self.dir / name).write_text(text)
        return name

    def bitcode(self, source, *flags):
        output = Path(source).stem + ".bc"
        self.tool("clang", "-O2", "-g", "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", *flags, source,
                  "-o", output)
        return output

    def program(self, text, *flags):
        return self.bitcode(self.write("prog.c", text), *flags)
