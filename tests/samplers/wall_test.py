"""--wall, under either sampler and as any user."""
import harness
from accounting import WAYS, AccountingTest, truth_of
from sampling import SAMPLERS

WALL = ("--wall",)


class WallTest(AccountingTest):
    def leaves_under(self, function):
        leaves = {}
        for stack, count in self.stacks("--thread", "phases"):
            if function in stack:
                leaves[stack[-1]] = leaves.get(stack[-1], 0) + count
        return leaves

    @harness.counts_samples
    def test_each_phase_has_its_share_and_its_call(self):
        for way in WAYS:
            with self.subTest(way):
                output = self.profile(way, "./phases", 2, flags=WALL).stdout
                truth, seconds = truth_of(output), self.seconds("--thread", "phases")
                whole = sum(truth.values())
                self.assertAlmostEqual(seconds[None], whole, delta=0.03 * whole)
                if self.lacks_kernel_stacks():
                    del truth["copies"]
                self.assert_within_points(seconds, truth, whole, points=4)
                for function, call in (("sleeps", "clock_nanosleep"), ("waits_for_lock", "futex")):
                    leaves = self.leaves_under(function)
                    self.assertEqual(max(leaves, key=leaves.get), f"[waiting: {call}]")
                cpu = sum(truth_of(output, column=2).values())
                self.assertAlmostEqual(self.seconds("--time", "cpu")[None], cpu, delta=0.05 * cpu + 0.02)

    @harness.counts_samples
    def test_threads_that_share_a_cpu_are_runnable(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                self.profile((sampler, ()), "taskset", "-c", 0, "sh", "-c",
                             'for i in 1 2 3; do "$0" 1000 & done; wait', harness.PROGRAMS / "rhythm", flags=WALL)
                states = self.report("--thread", "rhythm")["states"]
                self.assertAlmostEqual(sum(states.values()), 3, delta=0.2)
                self.assertGreater(states["runnable"], 1.8)
                self.assertGreater(self.seconds("--thread", "rhythm")["main"], 2.7)

    def test_a_long_sleep_is_one_stack_and_adds_nothing_to_the_file(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                # Once it is asleep, since a chance sample of its start may bring a large function's code.
                target = self.start("./sleepers", 0, 60000)
                self.assertEqual(target.stdout.readline(), "ready\n")
                sizes = []
                for seconds in (0.3, 3):
                    self.call("./jitscope", "attach", target.pid, "--wall", "--sampler", sampler, "-d", seconds)
                    sizes.append((self.dir / "jitscope.rec").stat().st_size)
                self.assertLess(sizes[1], sizes[0] + 8000)
                self.assertAlmostEqual(self.seconds()["main"], 3, delta=0.2)

    @harness.counts_samples
    def test_attach_to_threads_that_are_already_asleep(self):
        for sampler, under in WAYS:
            with self.subTest(sampler=sampler, under=under):
                target = self.start(*under, "./sleepers", 200, 60000)
                self.assertEqual(target.stdout.readline(), "ready\n")
                (self.dir / "jitscope.rec").unlink(missing_ok=True)
                self.call(*under, "./jitscope", "attach", target.pid, "--wall", "--sampler", sampler, "-d", 1)
                self.assertAlmostEqual(self.seconds("--idle")["sleeper"], 200, delta=25)
                self.assertIsNone(target.poll())

    def test_a_wait_in_vfork_has_its_callers(self):
        source = "#include <unistd.h>\nint main(void) { if (vfork() == 0) { usleep(300000); _exit(0); } }"
        self.call("gcc", "-O2", "-xc", "-", input=source)
        self.profile(("perf", ()), "./a.out", flags=WALL)
        stack = next(stack for stack, _ in self.stacks() if stack[-1] == "[waiting: vfork]")
        self.assertEqual(stack[0], "_start")
        self.assertIn("main", stack)

    def test_no_wait_is_disturbed(self):
        for sampler in SAMPLERS:
            for case in ("waits", "brief-waits"):
                with self.subTest(sampler=sampler, case=case):
                    self.profile((sampler, ()), harness.PROGRAMS / "undisturbed", case, flags=WALL)
                    self.assertGreater(self.seconds("--idle")["main"], 0.15)

    def test_a_default_run_that_mostly_waited_names_the_flag(self):
        for sampler in SAMPLERS:
            self.assertIn("--wall", self.profile((sampler, ()), "sleep", 0.4).stderr)


if __name__ == "__main__":
    harness.main()
