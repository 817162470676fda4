"""Branch stacks, which this machine cannot record. They are made by stepping through a real program."""
import re

import harness
import perf_data
from harness import JITSCOPE, PROGRAMS
from importing import ImportingTest
from known_counts import FLAGS, SOURCE, offset_of, parse

ROUNDS = 160
DEPTH = 16
BASE = 0x400000
BUILD_ID = bytes(range(20))
USER, ANY, ANY_CALL, CALL_STACK = 1, 1 << 3, 1 << 4, 1 << 11


class BranchStackTest(ImportingTest):
    def setUp(self):
        super().setUp()
        self.call("clang-22", "-O2", *FLAGS, f"-DFIXED_ROUNDS={ROUNDS}", "-mstackrealign", "-nostdlib", "-static",
                  f"-Wl,--build-id=0x{BUILD_ID.hex()}", SOURCE, "-o", "prog")
        starts = [int(address, 16) for address in
                  re.findall(r"^ +(\w+):", self.call("objdump", "-d", "--no-show-raw-insn", "prog").stdout, re.M)]
        following = dict(zip(starts, starts[1:]))
        run = [int(address, 16) for address in self.call(PROGRAMS / "stepper", "./prog").stdout.split()]
        self.branches = [(here, there) for here, there in zip(run, run[1:]) if following.get(here) != there]

    def write(self, branches, kinds=USER | ANY):
        """Each stack starts with the branch that ended the one before, so every range is in just one."""
        data = perf_data.PerfData(perf_data.IP | perf_data.TID | perf_data.TIME | perf_data.PERIOD | perf_data.BRANCHES)
        data.event(name="cycles", branch_kinds=kinds).name("prog")
        data.map_by_build_id(BASE, str(self.dir / "prog"), 0x10000, BUILD_ID)
        stacks = [branches[start:start + DEPTH][::-1] for start in range(0, len(branches) - 1, DEPTH - 1)]
        for stack in stacks:
            data.sample(stack[0][1], branches=stack)
        (self.dir / "perf.data").write_bytes(data.file())
        return stacks

    def profile(self, *flags):
        return parse(self.call(JITSCOPE, "report", "--format", "llvm-sample", *flags).stdout)

    def assert_exact(self, profile):
        step = profile["step"]
        self.assertEqual([step.at(offset_of(line)) for line in ("eighth", "never", "indirect")],
                         [ROUNDS / 8, 0, ROUNDS])
        self.assertEqual(step.targets_at(offset_of("indirect")), {"quick": ROUNDS * 3 / 4, "slow": ROUNDS / 4})
        self.assertEqual(step.targets_at(offset_of("halves")), {"quick": ROUNDS / 2})
        self.assertEqual([profile[name].head for name in ("quick", "slow")], [ROUNDS * 5 / 4, ROUNDS / 4])
        self.assertEqual(profile["add_to_cells"].at(offset_of("vectorised")), ROUNDS / 8 * 64)

    def test_counts_are_exact_and_as_in_llvm_profgen(self):
        stacks = self.write(self.branches)
        script = self.call("perf", "script", "-F", "ip,brstack", env=self.env).stdout
        self.assertEqual([[(int(a, 16), int(b, 16)) for a, b in re.findall(r"0x(\w+)/0x(\w+)/", line)]
                          for line in script.splitlines()], stacks)
        self.convert()
        self.assertEqual(self.report()["samples"], len(stacks))
        ours = self.profile()
        self.assert_exact(ours)

        (self.dir / "script").write_text(script)
        self.call("llvm-profgen-22", "--binary=prog", "--perfscript=script", "--format=text", "-o", "theirs")
        theirs = parse((self.dir / "theirs").read_text())
        self.assertEqual(set(ours), set(theirs))

        def lines_of(function):
            """LLVM also has rows for code with no line, and counts a call twice if it is in two stacks."""
            lines = {place: count for place, count in function.lines.items()
                     if place[0] < 0x8000 and count and not function.targets[place]}
            return lines, {key: lines_of(inlinee) for key, inlinee in function.inlinees.items()}

        for name in ours:
            self.assertEqual(lines_of(ours[name]), lines_of(theirs[name]), name)

    def test_filters_choose_the_stacks(self):
        seconds = len(self.write(self.branches)) / 1000
        self.convert()
        half = self.profile("--to", seconds / 2)["step"].head
        self.assertAlmostEqual(half, ROUNDS / 2, delta=ROUNDS / 10)

    def test_an_interrupt_costs_no_range(self):
        middle = DEPTH // 2
        interrupted, handler = self.branches[middle - 1][1], perf_data.KERNEL_START
        visit = [(interrupted, handler), (handler + 4, handler + 64), (handler + 70, interrupted)]
        self.write(self.branches[:middle] + visit + self.branches[middle:], kinds=ANY)
        self.convert()
        self.assert_exact(self.profile())

    def test_stacks_that_lack_branches_are_not_taken_for_ranges(self):
        for kinds in USER | ANY_CALL, USER | CALL_STACK:
            self.write(self.branches, kinds)
            self.assertIn("The branch stacks were not imported", self.convert())
            self.assertRegex(self.call(JITSCOPE, "report", "--format", "llvm-sample").stderr, r"only \d+ samples")


if __name__ == "__main__":
    harness.main()
