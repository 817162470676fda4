"""Stacks of programs whose true stacks are known, through `jitscope run`."""
import collections

import harness

START = ["_start", "__libc_start_main", "__libc_start_call_main", "main"]
CUT = "[cut short]"


class StacksTest(harness.TestCase):
    def sample(self, case, program="unwind_stacks"):
        self.record(harness.PROGRAMS / program, case, 150)
        return self.stacks()

    def stacks_ending_in(self, leaves, case, program="unwind_stacks"):
        """Every distinct stack of these leaves, which must have most of the samples."""
        stacks = self.sample(case, program)
        chosen = collections.Counter({tuple(stack): count for stack, count in stacks if stack[-1] in leaves})
        self.assertGreater(sum(chosen.values()), sum(count for _, count in stacks) / 2, stacks)
        return sorted(map(list, chosen))

    @harness.counts_samples
    def test_a_program_reaches_main_through_libc(self):
        stacks = self.sample("through_libc")
        whole = sum(count for stack, count in stacks if stack[:5] == [*START, "through_libc"])
        self.assertGreaterEqual(whole, 0.95 * sum(count for _, count in stacks), stacks)
        self.assertTrue(any("compare" in stack and "qsort_r" in stack for stack, _ in stacks), stacks)

    @harness.counts_samples
    def test_a_signal_handler_leads_to_what_it_interrupted(self):
        stack, = self.stacks_ending_in({"spin"}, "in_handler")
        self.assertEqual(stack[:6], [*START, "in_handler", "raise"])
        self.assertEqual(stack[-3:], ["__restore_rt", "handler", "spin"])

    @harness.counts_samples
    def test_a_thread_reaches_its_start(self):
        stack, = self.stacks_ending_in({"spin"}, "in_thread")
        self.assertRegex(";".join(stack), r"^_*clone3?;start_thread;thread_body;spin$")

    @harness.counts_samples
    def test_a_stack_deeper_than_the_copy_is_marked_and_counted(self):
        stack, = self.stacks_ending_in({"spin"}, "deep")
        self.assertEqual((stack[0], set(stack[1:-1])), (CUT, {"descend"}))
        self.assertRegex(self.call(harness.JITSCOPE, "report").stdout, "cut short")

    @harness.counts_samples
    def test_frame_pointers_lead_on_past_the_copy(self):
        stack, = self.stacks_ending_in({"spin"}, "deep", "unwind_stacks_with_frame_pointers")
        self.assertEqual(stack[stack.index("main"):], ["main", "deep", *["descend"] * 97, "spin"])

    @harness.counts_samples
    def test_generated_code_with_no_frame_keeps_its_caller(self):
        for program in ("unwind_stacks", "unwind_stacks_with_frame_pointers"):
            self.assertEqual(self.stacks_ending_in({"generated"}, "frameless", program),
                             [[*START, "frameless", "run", "generated"]])

    @harness.counts_samples
    def test_a_leaf_in_its_prologue_or_epilogue_keeps_its_caller(self):
        outer = [*START, "framed", "run", "generated"]
        # Some processors hardly ever stop in the caller's own three instructions.
        self.assertIn(self.stacks_ending_in({"generated", "callee"}, "framed"),
                      ([outer, [*outer, "callee"]], [[*outer, "callee"]]))

    def assert_passes_generated_code(self, case):
        stack, = self.stacks_ending_in({"spin"}, case)
        self.assertEqual(stack, [*START, case, "run", "generated", "spin"])

    @harness.counts_samples
    def test_unwind_data_from_the_library(self):
        self.assert_passes_generated_code("with_data")

    @harness.counts_samples
    def test_unwind_data_follows_a_move(self):
        self.assert_passes_generated_code("moved")

    @harness.counts_samples
    def test_unwind_data_from_a_jitdump_that_is_written_at_exit(self):
        self.assert_passes_generated_code("with_late_jitdump")

    @harness.counts_samples
    def test_missing_or_wrong_unwind_data_ends_the_stack_and_invents_no_caller(self):
        for case in ("without_data", "with_wrong_data"):
            self.assertEqual(self.stacks_ending_in({"spin"}, case), [[CUT, "generated", "spin"]])


if __name__ == "__main__":
    harness.main()
