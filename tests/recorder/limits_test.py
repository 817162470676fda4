"""The limits in docs/recording.md, under a memory cap."""
import os

import harness
from shares import SharesTest

OVERSIZE = harness.PROGRAMS / "oversize"
SCENARIOS = harness.PROGRAMS / "scenarios"
MIB, GIB = 1 << 20, 1 << 30
MEMORY_CAP = 450 * MIB


class LimitsTest(SharesTest):
    def call(self, *command, **options):
        return super().call("prlimit", f"--as={MEMORY_CAP}", *command, **options)

    def names(self, *command):
        self.record(*command)
        return set(self.self_samples())

    @harness.counts_samples
    def test_a_function_with_too_many_bytes_keeps_its_name(self):
        self.assertEqual(self.names(OVERSIZE, "bytes", 256 * MIB), {"massive", "ordinary"})
        self.assertLess((self.dir / "jitscope.rec").stat().st_size, MIB)

    @harness.counts_samples
    def test_a_record_over_the_limit_is_damage_and_later_ones_are_read(self):
        self.assertEqual(self.names(OVERSIZE, "bytes", GIB), {"[unknown]", "ordinary"})
        self.assertIn("is damaged at offset 40", self.notes())

    @harness.counts_samples
    def test_code_over_the_limit_is_left_unnamed(self):
        for size, name in (4 * GIB - 1, "planted"), (4 * GIB, "[unknown]"):
            (self.dir / "planted").write_text(f"200000000 {size:x} planted\n")
            self.assertEqual(self.names(SCENARIOS, "copied-map"), {name})
            os.unlink(f"/tmp/perf-{self.report('--by', 'thread')['rows'][0]['pid']}.map")

    def test_notes_past_the_limit_are_said_to_be_left_out(self):
        self.record(OVERSIZE, "dumps", 25)
        self.assertEqual(self.notes().count("is damaged"), 20)
        self.assertIn("Further notes were left out", self.notes())

    @harness.counts_samples
    def test_a_source_file_over_the_limit_shows_line_numbers_alone(self):
        for size, shown in (64 * MIB, True), (64 * MIB + 1, False):
            (self.dir / "toy.src").write_text("text of a line\n" * 20)
            os.truncate(self.dir / "toy.src", size)
            self.record(OVERSIZE, "dumps", 0)
            listing = self.call(harness.JITSCOPE, "annotate", "ordinary").stdout
            self.assertIn("toy.src:5", listing)
            self.assertEqual("text of a line" in listing, shown)


if __name__ == "__main__":
    harness.main()
