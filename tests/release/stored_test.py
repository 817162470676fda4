"""Recordings of earlier format versions give the answers that they gave when they were made.

That of version 1 has functions of binaries, a jitdump with a move, a perf map, libjitscope's inlined calls, and an ELF
object. That of version 2 has two processes, with native, JIT and kernel frames. The runtime's own stored files are in
tests/runtime/fixtures.
"""
import json

import harness

STORED = harness.ROOT / "tests/release/stored"
RECORDING = STORED / "version-1.rec"


class StoredTest(harness.TestCase):
    def test_stacks(self):
        for name in "version-1", "version-2":
            folded = self.call(harness.JITSCOPE, "report", STORED / f"{name}.rec", "--format", "folded").stdout
            self.assertCountEqual(folded.splitlines(), (STORED / f"{name}.folded").read_text().splitlines())

    def test_lines(self):
        report = self.report(RECORDING, "--by", "line")
        keys = "name", "module", "file", "line", "self"
        rows = [[row[key] for key in keys] for row in report["rows"] if row["self"]]
        self.assertCountEqual(rows, json.loads((STORED / "version-1.lines.json").read_text()))
        self.assertEqual([note for note in report["notes"] if "The recording" in note], [])

    def test_events_and_code(self):
        events = self.call(harness.JITSCOPE, "events", RECORDING).stdout
        for expected in r"move .*moved", r"load .*fib_left", r"\.l?text":
            self.assertRegex(events, expected)
        self.assertIn("imul", self.call(harness.JITSCOPE, "annotate", RECORDING, "moved").stdout)


if __name__ == "__main__":
    harness.main()
