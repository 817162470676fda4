"""A run whose stacks all differ: its segments stand alone, and its summary needs little memory."""
import subprocess
import time

import harness
from harness import JITSCOPE

DESCENT = harness.PROGRAMS / "descent"
DESCENT_STATUS = 7
HOT_LINE = next(number for number, line in enumerate((harness.WORKLOADS / "descent.c").read_text().split("\n"), 1)
                if "HOT" in line)
HEADER = b"JITSCOPE\x03"
PATIENCE = 540  # under ThreadSanitizer it takes about three minutes
MEMORY_LIMIT = 80 << 20


class LongRunTest(harness.TestCase):
    def record_two_segments(self):
        recording = self.dir / "jitscope.rec"
        with subprocess.Popen([JITSCOPE, "run", "-q", "-F", "10000", DESCENT, "700"], cwd=self.dir,
                              stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            deadline = time.monotonic() + PATIENCE
            while not (recording.exists() and recording.read_bytes().count(HEADER) > 1):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.2)
            time.sleep(0.3)
        self.assert_status(run.returncode, DESCENT_STATUS)
        return [HEADER + rest for rest in recording.read_bytes().split(HEADER)[1:]]

    def test_each_segment_is_a_recording_with_all_its_names(self):
        parts = []
        for segment in self.record_two_segments():
            (self.dir / "part.rec").write_bytes(segment)
            part = self.report("part.rec", "--by", "line")
            self.assertEqual((part["rows"][0]["name"], part["rows"][0]["line"]), ("token", HOT_LINE))
            names = {row["name"] for row in part["rows"]}
            self.assertLessEqual({"main", "expression", "term", "factor", "call"}, names)
            self.assertIn("only part of a recording", " ".join(part["notes"]))
            self.assertEqual([row["name"] for row in self.report("part.rec", "--by", "thread")["rows"]], ["descent"])
            parts.append(part["samples"])
        whole = self.report()
        self.assertAlmostEqual(whole["samples"], sum(parts), places=3)
        self.assertNotIn("recording", " ".join(whole["notes"]))

        if not harness.SANITIZE:  # whose shadow memory counts towards the limit
            self.assertGreater(whole["samples"] * 700 * 4, MEMORY_LIMIT, "all stacks would fit")
            for view in ["report"], ["report", "--by", "line"], ["annotate", "token"]:
                self.assertIn("token", self.call("prlimit", f"--data={MEMORY_LIMIT}", JITSCOPE, *view).stdout)


harness.main()
