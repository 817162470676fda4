"""The Java frames of threads that wait, of which only the stack and instruction pointers are known."""
import os

import harness
from jdks import PROGRAMS, JavaTest
from waiting import assert_waits_on_marked_lines

WAYS = "sleep", "monitor", "await", "park", "file", "socket"
COMPILED = ["-Xcomp", "-XX:CompileCommand=quiet",
            *(f"-XX:CompileCommand=compileonly,{name}" for name in ("Waits::*", "*::sleep*", "*::wait*", "*::read*"))]
TIERS = ["-Xint"], [*COMPILED, "-XX:TieredStopAtLevel=1"], [*COMPILED, "-XX:-TieredCompilation"]


class WaitsTest(JavaTest):
    def check(self, version, flags):
        if not (self.dir / "fifo").exists():
            os.mkfifo(self.dir / "fifo")
        self.record(*self.java(*flags, "Waits", "fifo", 600, version=version), flags=["--wall"])
        assert_waits_on_marked_lines(self, PROGRAMS / "Waits.java", {f"Waits.{way}": way for way in WAYS},
                                     "Waits.drive")

    def test_each_way_to_wait_in_each_tier(self):
        for version in 8, None, 21, 25:
            for flags in TIERS:
                with self.subTest(version=version, flags=flags[-1]):
                    self.check(version, flags)


if __name__ == "__main__":
    harness.main()
