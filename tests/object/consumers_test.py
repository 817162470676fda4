"""An object reported through <jitscope/object.h>, as the real gdb and perf see it."""
import re
from pathlib import Path

import binaries
import harness
from binaries import HOST, PLAIN_LOOP


class ConsumersTest(binaries.TestCase):
    def debug(self, kernel):
        commands = [
            "set breakpoint pending on", "break called_back", f"break kernel.c:{PLAIN_LOOP}",
            "break scramble", "run", "backtrace", "continue", "backtrace", "delete 3", "continue",
            "backtrace"]
        options = [word for command in commands for word in ("-ex", command)]
        output = self.call("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", *options, "--args",
                           HOST, kernel, 1).stdout
        return re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+) .* at \S*?([\w.]+):\d+$", output, re.M)

    def test_gdb_stops_in_it_and_unwinds_through_it(self):
        callers = [("entry", "kernel.c"), ("main", "host.c")]
        expected = [("called_back", "host.c"), *callers, ("scramble", "mixing.h"), ("middle", "kernel.c"),
                    ("outer", "kernel.c"), *callers, ("plain", "kernel.c"), *callers]
        self.assertEqual(self.debug(self.compile_kernel("gcc", "-gdwarf-5")), expected)
        self.assertEqual(self.debug(self.compile_kernel("clang-19", "-gdwarf-4", "-ffunction-sections")),
                         expected)
        self.assertEqual(self.debug(self.link_kernel()), expected)

    @harness.counts_samples
    def test_perf_gets_functions_lines_and_unwind_data(self):
        # perf takes the bytes after a function to hold its unwind data, so it unwinds only functions that lie apart.
        kernel = self.compile_kernel("gcc", "-falign-functions=1024")
        self.call(*"perf record -o perf.data -N -k 1 -e cpu-clock:u -F 500 --call-graph dwarf,4096".split(),
                  "--user-callchains",
                  HOST, kernel, 10000, env={"JITSCOPE_SINKS": "jitdump", "JITDUMPDIR": self.dir})
        self.call("perf", "inject", "--jit", "-i", "perf.data", "-o", "named.data", env={"HOME": self.dir})
        script = self.call("perf", "script", "-i", "named.data", "-F", "ip,sym", "--no-inline").stdout
        stacks = [
            tuple(line.split()[1] for line in sample.splitlines() if line.strip())
            for sample in script.strip().split("\n\n")]
        self.assertLessEqual({"outer", "plain", "split"}, {stack[0] for stack in stacks})
        self.assertEqual({stack[:3] for stack in stacks if stack[0] == "plain"}, {("plain", "entry", "main")})
        lines = self.call("perf", "report", "-i", "named.data", "--stdio", "-g", "none", "--no-children",
                          "--no-inline", "-S", "plain", "-s", "sym,srcline").stdout
        self.assertIn(f"kernel.c:{PLAIN_LOOP}", lines)

    def test_a_perf_map_names_each_part_of_an_object_without_debug_info(self):
        kernel = self.compile_kernel("gcc", "-g0")
        telling_pid = ["sh", "-c", 'echo $$; exec "$@"', "sh"]
        pid = self.call(*telling_pid, HOST, kernel, 1, env={"JITSCOPE_SINKS": "perfmap"}).stdout
        path = Path(f"/tmp/perf-{int(pid)}.map")
        self.addCleanup(path.unlink)
        parts = [(name, int(size, 16)) for _, size, name in map(str.split, path.read_text().splitlines())]
        self.assertCountEqual(parts, self.parts(kernel))


if __name__ == "__main__":
    harness.main()
