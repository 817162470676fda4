"""The timer sampler gives true shares to code that is hard to stop at a fair place, and loses no time."""
import resource
import signal
import time
from collections import Counter

import harness
from harness import JITSCOPE
from sampling import SamplingTest, status_of, truth_of

RESTLESS = harness.PROGRAMS / "restless"
TIMER = ("--sampler", "timer")


class TimerSharesTest(SamplingTest):
    def seconds(self, column="total"):
        report = self.report()
        seconds = Counter(all=report["samples"] / report["frequency"])
        for row in report["rows"]:
            seconds[row["name"]] += row[column] / report["frequency"]
        return seconds

    def run_timed(self, *command, **options):
        """Checks the total against the shell's `time`, and returns what the program printed."""
        script = 'TIMEFORMAT="%U %S"; time "$@"'
        result = self.call(JITSCOPE, "run", "-q", *TIMER, "--", "bash", "-c", script, "-", *command, **options)
        used, seconds = sum(map(float, result.stderr.split()[-2:])), self.seconds()
        self.assertAlmostEqual(seconds["all"], used, delta=0.02 * used + 0.01)
        self.assertLess(seconds["[not sampled]"], 0.01 * used)
        return result.stdout

    def assert_true_shares(self, printed, points):
        truth, seconds = truth_of(printed), self.seconds()
        self.assert_shares(Counter({name: 1000 * seconds[name] for name in truth}), truth, points)

    @harness.counts_samples
    def test_calls_without_pause(self):
        for case in ("calls", "two-callers"):
            with self.subTest(case):
                self.assert_true_shares(self.run_timed(RESTLESS, case, 3000), points=5)

    @harness.counts_samples
    def test_a_millisecond_at_a_time(self):
        for case in ("threads", "forks", "bursts"):
            with self.subTest(case):
                truth, seconds = truth_of(self.run_timed(RESTLESS, case, 1000)), self.seconds()
                brief = seconds["first_work"] + seconds["second_work"]
                self.assertAlmostEqual(100 * brief / (brief + seconds["long_work"]), 50, delta=5)
                self.assertAlmostEqual(seconds["long_work"], truth["long_work"] / 1e9, delta=0.05)

    @harness.counts_samples
    def test_a_shell_loop(self):
        self.run_timed("sh", "-c", "i=0; while [ $i -lt 500 ]; do i=$(expr $i + 1); done")
        seconds = self.seconds("self")
        self.assertLess(sum(seconds[name] for name in seconds if "not sampled" in name), 0.05 * seconds["all"])
        self.assertGreater(seconds["[kernel: execve]"], 0)

    @harness.counts_samples
    def test_page_faults_lie_under_the_code_that_caused_them(self):
        self.run_timed(RESTLESS, "faults", 500)
        stacks = self.stacks()
        in_faults = sum(count for stack, count in stacks if stack[-2:] == ["faults", "[kernel]"])
        self.assertGreater(in_faults, 0.3 * sum(count for _, count in stacks))

    @harness.counts_samples
    def test_waits_and_work_in_turn(self):
        self.assert_true_shares(self.record(RESTLESS, "phases", 30, flags=(*TIMER, "--wall", "-F", 250)).stdout, 3)
        ends = {(name, stack[-1]) for stack, _ in self.stacks() for name in stack}
        self.assertLessEqual({("sleeping", "[waiting: clock_nanosleep]"), ("locking", "[waiting: futex]"),
                              ("copying", "[kernel: read]")}, ends)

    def test_a_program_that_only_sleeps_has_a_named_stack(self):
        self.record("sleep", 0.3, flags=(*TIMER, "--wall"))
        stack, _ = max(self.stacks(), key=lambda entry: entry[1])
        self.assertEqual(stack[-2:], ["clock_nanosleep", "[waiting: clock_nanosleep]"])

    def test_attach_does_not_wake_a_waiting_thread(self):
        program = self.start("sleep", 100)
        self.wait_until(lambda: status_of(program.pid, "State") == "S")
        time.sleep(0.1)
        switches = status_of(program.pid, "voluntary_ctxt_switches")
        recorder = self.start(JITSCOPE, "attach", *TIMER, "--wall", program.pid)
        self.wait_until(lambda: status_of(program.pid, "TracerPid") != "0")
        time.sleep(0.5)
        recorder.send_signal(signal.SIGINT)
        self.assert_status(recorder.wait())
        self.assertEqual(status_of(program.pid, "voluntary_ctxt_switches"), switches)
        self.assertGreater(self.seconds()["clock_nanosleep"], 0.4)

    @harness.counts_samples
    def test_threads_that_wake_among_a_thousand(self):
        self.assert_true_shares(self.run_timed(RESTLESS, "sleepers", 1000), points=8)

    @harness.counts_samples
    def test_more_threads_than_descriptors(self):
        printed = self.run_timed(RESTLESS, "sleepers", 100,
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        self.assert_true_shares(printed, points=8)

    @harness.counts_samples
    def test_a_full_ring_loses_stacks_but_no_time(self):
        script = f"kill -STOP $PPID; {RESTLESS} calls 2000; kill -CONT $PPID"
        # A sample copies the stack, and variables lie on it.
        self.record("sh", "-c", script, flags=(*TIMER, "-F", 4000), env={"BALLAST": "x" * 30000})
        seconds = self.seconds()
        self.assertGreater(self.report()["lost_samples"], 0)
        self.assertGreater(seconds["[not sampled: recorder fell behind]"], 1)
        self.assertLess(seconds["[not sampled]"], 0.05)
        self.assertAlmostEqual(seconds["all"], 2.2, delta=0.2)


if __name__ == "__main__":
    harness.main()
