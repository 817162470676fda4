"""An object reported through <jitscope/object.h>, as `jitscope run` sees it."""
import binaries
import harness
from binaries import FIXTURES, HOST, KERNEL, PLAIN_LOOP

REPEATS = 25000


class RunTest(binaries.TestCase):
    def profile(self, *arguments):
        """At a rate that gives enough samples for chance to move a share by about one point."""
        self.record(HOST, *arguments, flags=["-F", 6000])

    def shares(self, *flags):
        report = self.report(*flags)
        return {(row["name"], row["file"], row["line"]): row["self"] / report["samples"]
                for row in report["rows"]}

    def assert_shares(self, expected):
        shares = {name: share for (name, _, _), share in self.shares().items()}
        for name, share in expected.items():
            self.assertAlmostEqual(shares[name], share, delta=0.07, msg=shares)

    @harness.counts_samples
    def test_inlined_functions_several_files_and_several_ranges(self):
        self.profile(self.compile_kernel(), REPEATS)
        self.assert_shares({"scramble": 0.5, "plain": 0.3, "split": 0.2})
        stacks = {
            tuple(stack[stack.index("main"):])
            for stack, _ in self.stacks() if stack[-1] in ("scramble", "split")}
        self.assertEqual(stacks, {("main", "entry", "outer", "middle", "scramble"),
                                  ("main", "entry", "split")})
        lines = self.shares("--by", "line")
        # Which of a loop's two lines gets its samples is up to the processor.
        in_loop = sum(lines.get(("plain", str(KERNEL), line), 0) for line in (PLAIN_LOOP - 1, PLAIN_LOOP))
        self.assertAlmostEqual(in_loop, 0.3, delta=0.07, msg=lines)
        self.assertEqual({file for (_, file, _), share in lines.items() if share > 0.05},
                         {str(KERNEL), str(FIXTURES / "mixing.h")})
        self.assertEqual({row["module"]
                          for row in self.report()["rows"] if row["name"] == "plain"}, {"kernel"})

    @harness.counts_samples
    def test_a_linked_image(self):
        self.profile(self.link_kernel(), REPEATS)
        self.assert_shares({"scramble": 0.5, "plain": 0.3, "split": 0.2})

    @harness.counts_samples
    def test_objects_without_debug_info_that_take_turns_at_one_address(self):
        kernel = self.compile_kernel("clang-19", "-g0", "-ffunction-sections", "-fno-unroll-loops")
        self.profile(kernel, REPEATS // 100, 100)
        self.assert_shares({"outer": 0.5, "plain": 0.3, "split": 0.2})


if __name__ == "__main__":
    harness.main()
