"""Each layout of HotSpot's structures, and each collector."""
import harness
from jdks import JavaTest, tool


class ReleasesTest(JavaTest):
    @harness.counts_samples
    def test_shares_and_lines(self):
        for version in 8, 11, 21, 24, 25:
            with self.subTest(version=version):
                self.assert_split(self.record(*self.java("Split", 400, version=version), flags=["-F", 4000]).stdout)
                self.assertNotIn("HotSpot", self.notes())

    @harness.counts_samples
    def test_loops_are_not_charged_to_a_later_call_that_boxes(self):
        self.call(tool("javac"), "-d", ".", harness.WORKLOADS / "Mix.java")
        self.record(tool("java", 21), "-Xbatch", "Mix", 1.5)
        rows = self.rows()
        self.assertGreater(rows["Mix.loops"]["self"], 0.9 * rows["Mix.loops"]["total"])

    @harness.counts_samples
    def test_callers(self):
        for version, collector, sampler in ((8, "Parallel", "perf"), (11, "G1", "timer"), (None, "Shenandoah", "perf"),
                                            (21, "Serial", "perf"), (25, "Z", "perf")):
            with self.subTest(version=version):
                self.check_callers(f"-XX:+Use{collector}GC", "-Xmx200m", version=version, sampler=sampler)

    @harness.counts_samples
    def test_virtual_threads(self):
        for version, flag in (21, "-Xmixed"), (24, "-Xint"), (25, "-XX:+UseZGC"):
            with self.subTest(version=version):
                self.check_virtual_threads(flag, version=version)


if __name__ == "__main__":
    harness.main()
