"""Hundreds of threads lose no names, and time that could not be sampled is reported."""
import harness
from sampling import CROWD, SamplingTest

THREADS = 500
SAMPLES_FOR_EACH_MILLISECOND = 4


class ThreadsTest(SamplingTest):
    def count_named(self, sampler, mode, milliseconds):
        flags = ("--sampler", sampler, "-F", 1000 * SAMPLES_FOR_EACH_MILLISECOND)
        self.record(CROWD, mode, THREADS, milliseconds, flags=flags)
        names = self.self_samples()
        self.assertLessEqual(set(names), {f"thread_{number}" for number in range(THREADS)}, self.notes())
        return len(names)

    def test_perf_names_short_threads(self):
        # On a busy machine the samples of many are lost, which loses no name.
        self.assertGreater(self.count_named("perf", "threads", 1), THREADS / 10)

    def test_timer_names_threads_that_run_together(self):
        self.assertGreater(self.count_named("timer", "together", 500), THREADS / 2)

    def test_timer_reports_the_time_of_short_threads_that_it_misses(self):
        # The scheduler decides how many are caught: a handful if it lets each run to its end, or hundreds.
        self.count_named("timer", "threads", 1)
        report = self.report()
        self.assertGreater(report["samples"] + report["lost_samples"], 0.75 * THREADS * SAMPLES_FOR_EACH_MILLISECOND)
        self.assertIn("the timer sampler did not catch threads", self.notes())


if __name__ == "__main__":
    harness.main()
