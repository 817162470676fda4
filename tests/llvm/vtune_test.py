"""What a stand-in for VTune sees of `jitscope jit`."""
from pathlib import Path

import harness
from profilers_test import SinkTest


class VTune(SinkTest):
    def test_vtune_gets_methods_and_lines(self):
        def check(address, calls):
            [main] = [call for call in calls if call["call"] == "load" and call["name"] == "main"]
            self.assertEqual((main["address"], main["module"], Path(main["file"]).name), (address, "prog.bc", "prog.c"))
            self.assertIn(3, [line for _, line in main["lines"]])
        self.each_engine(check, INTEL_JIT_PROFILER64=harness.PROGRAMS / "librecording_vtune.so")


if __name__ == "__main__":
    harness.main()
