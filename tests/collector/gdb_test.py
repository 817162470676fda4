"""The GDB JIT interface, read from a program that frees, abandons and corrupts its entries."""
import re
import subprocess
from collections import Counter

import harness
from profiles import ProfileTest

CLIENT = harness.PROGRAMS / "gdb_client"


class GdbTest(ProfileTest):
    def check_short_lives(self, how):
        """On a loaded machine the recorder looks late, and more samples are ambiguous; but none is misnamed."""
        self.record(CLIENT, how, 8, 50, flags=["-F", 2000])
        counts = self.generated()
        share = sum(counts.values()) / 8
        possible = Counter()
        for name, count in counts.items():
            possible.update(dict.fromkeys(re.findall(r"f\d+", name), count))
        for name in (f"f{number}" for number in range(8)):
            self.assertTrue(0.4 * share < counts[name] < 1.25 * share, counts)
            self.assertGreater(possible[name], 0.8 * share, counts)
        self.assertLess(counts["[unknown]"], 0.4 * share)

    @harness.counts_samples
    def test_code_that_is_freed_after_50_ms(self):
        self.check_short_lives("free")
        self.assertGreaterEqual(len(re.findall(r"\bunload\b", self.events())), 7)

    @harness.counts_samples
    def test_dangling_entries(self):
        self.check_short_lives("dangle")

    @harness.counts_samples
    def test_bad_entries_are_refused_with_their_causes(self):
        self.record(CLIENT, "bad", 2, 100)
        self.assert_shares(self.generated(), {"f0": 1, "f1": 1}, points=10)
        notes = " ".join(self.report()["notes"])
        for cause in "truncated", "another architecture", "not an ELF file", "limit of 1 GiB", "had been freed":
            self.assertIn(cause, notes)

    @harness.counts_samples
    def test_a_forked_child(self):
        self.record(CLIENT, "fork", 1, 100)
        self.assert_shares(self.generated(), {"f0": 2, "f1": 1}, points=10)
        self.assertEqual(self.rows()["f0"]["compilations"], 1)

    @harness.counts_samples
    def test_attaching_finds_what_was_registered_before(self):
        with subprocess.Popen([CLIENT, "wait", "3000", "0"], stdout=subprocess.PIPE) as client:
            try:
                client.stdout.readline()
                self.call(harness.JITSCOPE, "attach", client.pid, "--duration", 1, "-F", 4000)
            finally:
                client.kill()
        self.assert_named()
        self.assertEqual(self.generated().most_common(1)[0][0], "f0")

    @harness.counts_samples
    def test_it_needs_no_variables(self):
        self.record(CLIENT, "keep", 1, 100, flags=["--no-runtime-flags"])
        self.assert_named()


if __name__ == "__main__":
    harness.main()
