"""A report holds all of a program's CPU time, as the kernel counts it, under either sampler and as any user."""
import os
import re
import shutil

import harness
from accounting import AS_USER, IS_ROOT, WAYS, AccountingTest, truth_of
from sampling import SAMPLERS

SHELL_LOOP = "for i in $(seq 500); do /bin/true; done; times"


def user_and_system(output_of_times):
    seconds = [60 * int(minutes) + float(rest) for minutes, rest in re.findall(r"(\d+)m([\d.]+)s", output_of_times)]
    return sum(seconds[::2]), sum(seconds[1::2])


class CpuTimeTest(AccountingTest):
    def assert_total(self, expected):
        self.assertAlmostEqual(self.seconds()[None], expected, delta=0.05 * expected)

    @harness.counts_samples
    def test_kernel_time_lies_under_its_cause_or_has_a_row(self):
        for way in WAYS:
            with self.subTest(way):
                truth = truth_of(self.profile(way, "./phases", 2).stdout, column=2)
                whole, seconds = sum(truth.values()), self.seconds()
                self.assert_total(whole)
                if self.lacks_kernel_stacks():
                    self.assertEqual(way[0], "perf")
                    self.assertIn("--sampler timer", self.notes())
                    truth["[kernel]"] = truth.pop("copies")
                self.assert_within_points(seconds, truth, whole, points=6)
                states = self.report()["states"]
                self.assertGreater(states["kernel"], 1.3 * states["user"])

    if IS_ROOT:
        @harness.counts_samples
        def test_root_sees_the_kernels_functions(self):
            self.profile(("perf", ()), "./phases", 0.5)
            stacks = [stack for stack, _ in self.stacks() if "vfs_read" in stack and "copies" in stack]
            self.assertTrue(stacks)
            self.assertTrue(all(stack.index("main") < stack.index("copies") < stack.index("vfs_read")
                                for stack in stacks), stacks)
            self.assertEqual({row["kind"] for row in self.report()["rows"] if row["name"] == "vfs_read"}, {"kernel"})

        @harness.counts_samples
        def test_a_set_group_id_child_is_a_row_with_its_cause(self):
            privileged = shutil.copy(self.dir / "phases", self.dir / "privileged")
            os.chown(privileged, -1, 65533)
            os.chmod(privileged, 0o2755)
            output = self.profile(("perf", AS_USER), "sh", "-c", "./privileged 1.2; ./phases 0.4").stdout.splitlines()
            hidden, seen = (sum(truth_of("\n".join(lines), 2).values()) for lines in (output[:4], output[4:]))
            self.assert_total(hidden + seen)
            self.assertAlmostEqual(self.seconds("--thread", "privileged")["[not sampled: set-ID program]"], hidden,
                                   delta=0.1 * hidden)
            self.assertIn("changes its user or group", self.notes())

    @harness.counts_samples
    def test_a_shell_loop_and_its_heading(self):
        for way in WAYS:
            with self.subTest(way):
                result = self.profile(way, "bash", "-c", SHELL_LOOP)
                user, system = user_and_system(result.stdout)
                self.assert_total(user + system)
                shown = re.search(r"\(([\d.]+) s user, ([\d.]+) s system\) in [\d.]+ s elapsed", result.stderr)
                self.assertAlmostEqual(float(shown[1]), user, delta=0.03)
                self.assertAlmostEqual(float(shown[2]), system, delta=0.03)

    @harness.counts_samples
    def test_threads_and_processes_of_a_millisecond(self):
        for way in WAYS:
            for kind in ("threads", "processes"):
                with self.subTest(way=way, kind=kind):
                    truth = truth_of(self.profile(way, "./short_lives", kind, 600, 1000).stdout)
                    whole, seconds = truth.pop("all"), self.seconds()
                    self.assert_total(whole)
                    if self.lacks_kernel_stacks():  # both parts read their clocks in the kernel
                        seconds[None], whole = seconds["short_work"] + seconds["long_work"], 2 * truth["long_work"]
                    halves = {name: truth.pop(name) for name in ("first_half", "second_half")}
                    self.assert_within_points(seconds, truth, whole, points=5)
                    self.assert_within_points(seconds, halves, whole, points=5 if way[0] == "perf" else 8)

    @harness.counts_samples
    def test_children_that_nobody_waits_for(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                output = self.profile((sampler, ()), "sh", "-c", "(./phases 1 &) | cat").stdout
                self.assert_total(sum(truth_of(output, column=2).values()))

    @harness.counts_samples
    def test_attach_counts_only_its_own_stretch(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                script = "./phases 0.5 >&2; ./phases 0.6 >&2 & echo ready; read line; wait; times; " + SHELL_LOOP
                target = self.start("bash", "-c", script + "; read line")
                self.assertEqual(target.stdout.readline(), "ready\n")
                recorder = self.start("./jitscope", "attach", target.pid, "--sampler", sampler)
                self.assertTrue(any("attached to" in line for line in recorder.stderr))
                print(file=target.stdin, flush=True)
                before, after = (sum(user_and_system(target.stdout.readline() + target.stdout.readline()))
                                 for _ in range(2))
                recorder.terminate()
                self.assert_status(recorder.wait())
                self.assertAlmostEqual(self.seconds()[None], after - before, delta=0.15 * (after - before))

    @harness.counts_samples
    def test_a_program_does_not_keep_step_with_the_clock(self):
        for microseconds in (500, 1000, 4000):
            with self.subTest(microseconds):
                self.profile(("perf", ()), harness.PROGRAMS / "rhythm", microseconds, flags=("-F", 1000))
                self.assert_within_points(self.seconds(), {"beat": 1, "rest": 3}, 4, points=5)


if __name__ == "__main__":
    harness.main()
