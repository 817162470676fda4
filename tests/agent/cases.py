"""What the blocks of cases.c must be called, in the order they run, and the helpers that the sinks' tests share."""
import json
import os
import re
import struct
from pathlib import Path

import harness

CASES = harness.PROGRAMS / "agent_cases"
HOST = harness.PROGRAMS / "agent_host"
MAIN, OTHER, THIRD = "main.toy", "other.toy", "third.toy"

# Each block's frames as (function, file, line), innermost first.
BLOCKS = [
    [("bare", None, 0)],
    [("one_line", MAIN, 10)],
    [("many_lines", MAIN, 22)],
    [("many_lines", MAIN, 20)],
    [("many_lines", MAIN, 21)],
    [("several_files", MAIN, 30)],
    [("several_files", OTHER, 31)],
    [("several_files", MAIN, 32)],
    [("inlines", MAIN, 40)],
    [("outer", OTHER, 141), ("inlines", MAIN, 45)],
    [("inner", THIRD, 242), ("outer", OTHER, 145), ("inlines", MAIN, 45)],
    [("inlines", MAIN, 43)],
    [("outer", OTHER, 144), ("inlines", MAIN, 45)],
    [("several_ranges", MAIN, 50)],
    [("several_ranges", MAIN, 51)],
    [("several_ranges", MAIN, 52)],
    [("squeezed", MAIN, 54)],
    [("neighbour", MAIN, 55)],
    [("moved", MAIN, 60)],
    [("moved_in_parts", MAIN, 61)],
    [("moved_in_parts", MAIN, 62)],
    [("unloaded", MAIN, 70)],
    [("after_unload", MAIN, 80)],
    [("overwriter", MAIN, 90)],
]
WITHOUT_UNWIND_DATA = {"bare", "moved"}
# For protocols that know no inlining: the real function, with the innermost file and line.
FLAT_BLOCKS = [(frames[-1][0], *frames[0][1:]) for frames in BLOCKS]

OBJECT_SOURCE = """\
static inline __attribute__((always_inline)) long step(long x) {
    return x * x + 7;
}
long from_object(long n) {
    volatile long values[40];
    values[0] = 1;
    while (n--) values[0] = step(values[0]);
    return values[0];
}
"""


def events_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def names_in_dump(path, may_be_growing=False):
    """The names in a jitdump, whose records must fill it exactly and end in a close record."""
    load, close, name_offset = 0, 3, 56
    data, offset, names, kind = path.read_bytes(), 40, [], None
    while offset < len(data) and kind != close:
        kind, size = struct.unpack_from("II", data, offset)
        assert size >= 16
        if kind == load:
            names.append(data[offset + name_offset:data.index(0, offset + name_offset)].decode())
        offset += size
    assert kind == close and (offset == len(data) or may_be_growing and not any(data[offset:]))
    return names


class TestCase(harness.TestCase):
    def with_sinks(self, sinks, *command, env=None, **options):
        return self.call(*command, env={"JITSCOPE_SINKS": sinks, "JITDUMPDIR": self.dir, **(env or {})}, **options)

    def take_map(self, pid):
        """Removes a process's perf map, and returns its lines as (start, size, name)."""
        path = Path(f"/tmp/perf-{pid}.map")
        lines = [line.split(" ", 2) for line in path.read_text().split("\n")[:-1]]
        os.remove(path)
        return [(int(start, 16), int(size, 16), name) for start, size, name in lines]

    def dump_of(self, pid):
        [path] = self.dir.glob(f"jitscope-*/jit-{pid}.dump")
        return path

    def make_object(self):
        (self.dir / "object.c").write_text(OBJECT_SOURCE)
        self.call("cc", "-O1", "-g", "-fomit-frame-pointer", "-fno-stack-protector", "-c", "object.c")
        return self.dir / "object.o"

    def gdb(self, commands, *program, env=None):
        commands = ["set breakpoint pending on", "set debuginfod enabled off", *commands]
        result = self.call("gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent",
                           *(word for command in commands for word in ("-ex", command)), "--args", *program, env=env)
        return result.stdout + result.stderr

    def stops(self, places, *program, env=None):
        """Stops once at each place, and returns each backtrace as (function, file, line) from the innermost."""
        commands = [command for place in places for command in (f"tbreak {place}", "continue", "backtrace")]
        commands[1] = "run"
        stops = []
        for number, name, file, line in re.findall(r"^#(\d+) +(?:0x\w+ in )?(\S+) .*?(?: at (\S+):(\d+))?$",
                                                   self.gdb(commands, *program, env=env), re.MULTILINE):
            if number == "0":
                stops.append([])
            stops[-1].append((name, file or None, int(line or 0)))
        self.assertEqual(len(stops), len(places))
        return stops
