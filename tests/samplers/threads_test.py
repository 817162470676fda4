"""Hundreds of threads lose no names, and time that could not be sampled is reported."""
import harness
from sampling import CROWD, SamplingTest

THREADS = 500
SAMPLES_FOR_EACH_MILLISECOND = 4
# As in a container, the sampler gets no more CPU than any one thread. On a host it would raise its priority, unless
# it is niced, and a session of its own would bring it a whole scheduling group's share.
WITHOUT_FAVOUR = ("nice", "-n", 1, harness.PROGRAMS / "refuse", "session")


class ThreadsTest(SamplingTest):
    def count_named(self, sampler, mode, milliseconds, under=()):
        flags = ("--sampler", sampler, "-F", 1000 * SAMPLES_FOR_EACH_MILLISECOND)
        self.call(*under, harness.JITSCOPE, "run", *flags, "--", CROWD, mode, THREADS, milliseconds)
        names = self.self_samples()
        self.assertLessEqual(set(names), {f"thread_{number}" for number in range(THREADS)}, self.notes())
        return len(names)

    @harness.counts_samples
    def test_perf_names_short_threads(self):
        # On a busy machine the samples of many are lost, which loses no name.
        self.assertGreater(self.count_named("perf", "threads", 1), THREADS / 10)

    @harness.counts_samples
    def test_timer_names_threads_that_crowd_it_out(self):
        self.assertGreater(self.count_named("timer", "together", 2000, under=WITHOUT_FAVOUR), THREADS / 2)

    @harness.counts_samples
    def test_timer_reports_the_time_of_short_threads_that_it_misses(self):
        self.count_named("timer", "threads", 1, under=WITHOUT_FAVOUR)
        report = self.report()
        self.assertGreater(report["samples"], 0.95 * THREADS * SAMPLES_FOR_EACH_MILLISECOND)
        self.assertEqual(report["lost_samples"], 0)
        unexplained = sum(row["self"] for row in report["rows"] if row["name"] == "[not sampled]")
        self.assertLess(unexplained, 0.02 * report["samples"])


if __name__ == "__main__":
    harness.main()
