"""What profilers and debuggers see of `jitscope jit`."""
import json
import re
from pathlib import Path

import harness
import jit

TWO_TIERS = """#include "moved.h"
static volatile unsigned sink = 1;
static void churn(void) { sink = sink * 3 / (sink | 1) + 7; }
int main(void) {
    struct watch watch = {0};
    must_move = true;
    do {
        for (int i = 0; i < 15000; i++)
            churn();
    } while (keep_going(&watch));
}"""
CHURN_LINE = 3
WHERE_AM_I = """#include <stdio.h>
int main(void) {
    printf("{\\"main\\": %ld}\\n", (long)main);
}"""


class SinkTest(jit.TestCase):
    def each_engine(self, check, **variables):
        """Gives `check` the address of main, and the calls that a stand-in for a profiler printed."""
        def run():
            program = self.program(WHERE_AM_I)
            for engine in "orc", "mcjit":
                result = self.jit("--engine", engine, program, env=variables)
                self.assertEqual(result.stderr, "")
                events = [json.loads(line) for line in result.stdout.splitlines()]
                [main] = [event for event in events if "main" in event]
                check(main["main"], [event for event in events[:events.index(main)] if "call" in event])
        self.each_release(run)


class Profilers(SinkTest):
    @harness.counts_samples
    def test_both_tiers_have_names_lines_and_inlined_frames(self):
        def check():
            program = self.program(TWO_TIERS, f"-I{jit.SOURCES}")
            self.record(*jit.drivers()[self.release], "--reoptimize", "--hot-count", "5000000", program)
            rows = {row["name"]: row for row in self.report()["rows"] if row["module"] == "prog.bc"}
            self.assertEqual({tier["tier"] for tier in rows["main"]["tiers"]}, {"instrumented", "optimised"})
            # The rest of a running call has a frame of its own, on top of the first tier's.
            stacks = {tuple(names[names.index("start_program") + 1:]) for names, _ in self.stacks()
                      if names[-1] == "churn"}
            self.assertEqual(stacks, {("main", "churn"), ("main", "main", "churn")})
            hottest = max((row for row in self.report("--by", "line")["rows"] if row["module"] == "prog.bc"),
                          key=lambda row: row["self"])
            self.assertEqual((Path(hottest["file"]).name, hottest["line"]), ("prog.c", CHURN_LINE))
        self.each_release(check)

    def test_the_perf_map_names_each_function(self):
        program = self.program('#include <stdio.h>\n#include <unistd.h>\n'
                               'int main(void) { printf("%d %lx", getpid(), (long)main); }')
        for engine in "orc", "mcjit":
            process, address = self.jit("--engine", engine, program, env={"JITSCOPE_SINKS": "perfmap"}).stdout.split()
            path = Path(f"/tmp/perf-{process}.map")
            self.addCleanup(path.unlink)
            self.assertTrue(re.search(rf"^{address} \w+ main$", path.read_text(), re.MULTILINE), path.read_text())

    def test_the_jitdump_has_code_and_lines(self):
        def check(address, _):
            [path] = self.dir.glob("jitscope-*/jit-*.dump")
            dump = path.read_bytes()
            path.unlink()
            self.assertRegex(dump, re.compile(re.escape(address.to_bytes(8, "little")) * 2 + b".{16}main\0", re.DOTALL))
            self.assertIn(b"prog.c\0", dump)
        self.each_engine(check, JITSCOPE_SINKS="jitdump", JITDUMPDIR=self.dir)

    def test_oprofile_gets_code_and_lines(self):
        def check(address, calls):
            load, lines = (call for call in calls if call.get("address") == address)
            self.assertEqual(load["name"], "main")
            self.assertIn(("prog.c", 3), [(Path(file).name, line) for _, file, line in lines["rows"]])
        stand_in = harness.PROGRAMS / "librecording_opagent.so"
        self.each_engine(check, JITSCOPE_SINKS="oprofile", JITSCOPE_OPAGENT=stand_in)


if __name__ == "__main__":
    harness.main()
