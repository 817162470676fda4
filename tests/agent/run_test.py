"""libjitscope under the real `jitscope run`."""
import cases
import harness
from cases import CASES, HOST

MINIJIT = harness.BUILD / "minijit"


class RunTest(cases.TestCase):
    def shares(self):
        report = self.report()
        return {row["name"]: row["self"] / report["samples"] for row in report["rows"]}

    def assert_sampled(self, *names):
        shares = self.shares()
        self.assertEqual([name for name in names if not shares.get(name)], [], shares)

    @harness.counts_samples
    def test_shared_cases(self):
        self.record(CASES, 20_000_000, flags=["-F", 1999])
        self.check_shared_cases()

    @harness.counts_samples
    def test_shared_cases_by_several_routes_at_once(self):
        self.record(CASES, 20_000_000, flags=["-F", 1999],
                    env={"JITSCOPE_SINKS": "jitdump,gdb,attach", "JITDUMPDIR": self.dir})
        self.check_shared_cases()

    def check_shared_cases(self):
        lines = {(row["name"], row["file"] or None, row["line"] or 0) for row in self.report("--by", "line")["rows"]
                 if row["module"] == "toy" and row["self"]}
        self.assertEqual(lines, {frames[0] for frames in cases.BLOCKS})

        expected = {tuple(name for name, _, _ in reversed(frames)) for frames in cases.BLOCKS
                    if frames[0][0] not in cases.WITHOUT_UNWIND_DATA}
        leaves = {names[-1] for names in expected}
        stacks = [names for names, _ in self.stacks() if names[-1] in leaves]
        self.assertEqual([names for names in stacks if "main" not in names], [])
        self.assertEqual({tuple(names[names.index("run") + 1:]) for names in stacks}, expected)

    @harness.counts_samples
    def test_a_killed_program_loses_nothing(self):
        self.record(HOST, "open", "many=20000", "load=last", "spin", "die", status=-9)
        self.assert_sampled("last")

    @harness.counts_samples
    def test_fork_exec_and_closed_descriptors(self):
        self.record(HOST, "open", "load=inherited", "[", "spin", "daemon=own", "many=5000", "load=childs", "spin", "]",
                    "load=parents", "spin", "exec", "open", "load=after_exec", "spin")
        self.assert_sampled("inherited", "childs", "parents", "after_exec")

    @harness.counts_samples
    def test_other_pid_and_mount_namespaces(self):
        self.record("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", HOST, "open", "load=inside",
                    "spin")
        self.assert_sampled("inside")

    @harness.counts_samples
    def test_an_object_goes_whole(self):
        result = self.record(HOST, "open", f"object={self.make_object()}", "spin", "unload_object")
        self.assertNotIn("listed", result.stdout)
        self.assertIn(["spin", "from_object", "step"], [names[-3:] for names, _ in self.stacks()])

    @harness.counts_samples
    def test_minijit(self):
        self.assertEqual(self.record(MINIJIT).stdout, "102334155\n")
        shares = self.shares()
        self.assertGreater(shares["fib_left"] + shares["fib_right"], 0.8)
        self.assertIn(["fib_right", "reduce"], [names[-2:] for names, _ in self.stacks()])


if __name__ == "__main__":
    harness.main()
