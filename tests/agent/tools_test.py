"""The shared cases as real perf and real GDB see them."""
import re
from pathlib import Path

import cases
import harness
from cases import CASES, HOST

ITERATIONS = 20_000_000
UNWOUND_BY_PERF = {name for name, _, _ in cases.FLAT_BLOCKS} - cases.WITHOUT_UNWIND_DATA - {"squeezed"}


class PerfTest(cases.TestCase):
    def perf(self, *arguments):
        return self.call("perf", *arguments, env={"PERF_BUILDID_DIR": self.dir, "HOME": self.dir}).stdout

    def perf_record(self, sinks, flags, *command):
        return self.with_sinks(sinks, "perf", "record", "-o", "perf.data", "-N", "-k", "1", "-e", "cpu-clock:u",
                               "-F", "1999", *flags, "--", *command)

    @harness.counts_samples
    def test_jitdump_gives_names_lines_and_stacks(self):
        self.perf_record("jitdump", ["--user-callchains", "--call-graph", "dwarf,2048"], CASES, ITERATIONS)
        self.perf("inject", "--jit", "-i", "perf.data", "-o", "jit.data")

        report = self.perf("report", "-i", "jit.data", "--stdio", "--no-children", "-g", "none", "--sort",
                           "dso,sym,srcline")
        seen = {(name, file or None, int(line or 0))
                for name, file, line in re.findall(r"jitted-\S+ +\[\.\] (\S+) +(?:(\w+\.toy):(\d+))?", report)}
        self.assertEqual(seen, set(cases.FLAT_BLOCKS))

        samples = self.perf("script", "-i", "jit.data", "--no-inline", "-F", "ip,sym").split("\n\n")
        stacks = [re.findall(r"^\s*[0-9a-f]+ (\S+)", sample, re.MULTILINE) for sample in samples]
        unwound = [stack for stack in stacks if stack and stack[0] in UNWOUND_BY_PERF]
        self.assertEqual({stack[0] for stack in unwound}, UNWOUND_BY_PERF)
        self.assertEqual([stack for stack in unwound if "main" not in stack], [])

    @harness.counts_samples
    def test_perf_map_gives_names_however_short(self):
        result = self.perf_record("perfmap", [], HOST, "open", "load=f", "spin", "load=with space", "spin")
        report = self.perf("report", "-i", "perf.data", "--stdio", "--sort", "sym")
        self.take_map(cases.events_of(result)[0]["pid"])
        self.assertRegex(report, r"\[\.\] f\s")
        self.assertIn("[.] with space", report)


class GdbTest(cases.TestCase):
    def test_breakpoints_and_backtraces_in_the_shared_cases(self):
        lines = [f"{file}:{line}" for _, file, line in cases.FLAT_BLOCKS[1:]]
        stops = self.stops(["bare"] + lines, CASES)
        self.assertEqual([frames[:len(expected)] for frames, expected in zip(stops, cases.BLOCKS)], cases.BLOCKS)
        self.assertEqual({frames[-1][0] for frames in stops}, {"main"})

    def test_unwinding_from_inside_a_frame_with_no_frame_pointer(self):
        for line in (51, 62):
            output = self.gdb([f"break main.toy:{line}", "run", "stepi 2", "backtrace"], CASES)
            self.assertRegex(output, r"\n#1 +\S+ in run\b")

    def test_an_inlined_function_is_found_by_name(self):
        self.assertEqual(self.stops(["inner"], CASES)[0][:3], cases.BLOCKS[10])

    def test_a_function_in_parts_has_one_entry_point(self):
        output = self.gdb(["break several_ranges", "run", "continue"], CASES)
        self.assertEqual(output.count("several_ranges () at"), 1)

    def test_unloaded_and_moved_code_is_forgotten(self):
        output = self.gdb(["break jitscope_agent_close", "run", "info address unloaded", "info address after_unload",
                           "info address overwriter", "finish", "info address bare", "kill"], CASES)
        self.assertEqual(re.findall(r'No symbol "(\w+)"', output), ["unloaded", "after_unload", "bare"])

    def test_an_object_keeps_its_inlined_frames(self):
        [frames] = self.stops(["step"], HOST, "open", f"object={self.make_object()}", "spin", "close")
        self.assertEqual([(name, Path(file).name, line) for name, file, line in frames[:2]],
                         [("step", "object.c", 2), ("from_object", "object.c", 7)])
        self.assertEqual((frames[2][0], frames[-1][0]), ("spin", "main"))


if __name__ == "__main__":
    harness.main()
