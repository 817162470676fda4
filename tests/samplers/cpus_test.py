"""The perf sampler opens one event for each CPU that the program can use.

Other machines are made up in a mount namespace of the test's own, by covering the kernel's lists of CPUs.
"""
import os

import harness
from accounting import AccountingTest, truth_of
from harness import JITSCOPE

CPUS = sorted(os.sched_getaffinity(0))
# The program's parent is the recorder, which has an idle event of its own for each ring.
COUNT_EVENTS = ("sh", "-c", "ls -l /proc/$PPID/fd | grep -c perf_event")
NO_CPUSET = "mount -t tmpfs none /sys/fs/cgroup"
FIRST_CPU_ALONE = (f"{NO_CPUSET}; cd /sys/fs/cgroup; mkdir cpuset; echo {CPUS[0]} | tee cpuset.cpus.effective "
                   f"> cpuset/cpuset.effective_cpus; cd - > /dev/null; taskset -p -c {CPUS[0]} $$ > /dev/null")


class CpusTest(AccountingTest):
    def run_on(self, machine, *command):
        return self.call("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", f'{machine}; exec "$@"', "sh",
                         JITSCOPE, "run", "--sampler", "perf", "--", *command).stdout

    def test_slots_for_further_cpus_cost_nothing(self):
        machine = f"{NO_CPUSET}; echo 0-127 > possible; mount --bind possible /sys/devices/system/cpu/possible"
        self.assertEqual(int(self.run_on(machine, *COUNT_EVENTS)), 2 * os.sysconf("SC_NPROCESSORS_ONLN"))

    def test_cpus_beyond_the_cpuset_cost_nothing(self):
        self.assertEqual(int(self.run_on(FIRST_CPU_ALONE, *COUNT_EVENTS)), 2)

    def assert_sampled_on_the_last_cpu(self, machine):
        truth = truth_of(self.run_on(machine, "taskset", "-c", CPUS[-1], "./phases", 3), column=2)
        whole, seconds = sum(truth.values()), self.seconds()
        self.assertAlmostEqual(seconds[None], whole, delta=0.05 * whole)
        self.assertGreater(seconds["computes"], 0.8 * truth["computes"])

    @harness.counts_samples
    def test_a_program_may_leave_our_affinity(self):
        self.assert_sampled_on_the_last_cpu(f"taskset -p -c {CPUS[0]} $$ > /dev/null")
        self.assertNotIn("further CPUs", self.notes())

    if len(CPUS) > 1:
        @harness.counts_samples
        def test_a_program_is_followed_when_its_cpuset_grows(self):
            self.assert_sampled_on_the_last_cpu(FIRST_CPU_ALONE)
            self.assertIn("further CPUs", self.notes())


if __name__ == "__main__":
    harness.main()
