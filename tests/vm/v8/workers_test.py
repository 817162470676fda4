"""Each of node's workers compiles for itself, which is not recompiling, by whatever route its code is named."""
from pathlib import Path

import harness
from nodes import NEWEST, OLDEST, PROGRAMS, NodeTest

PROGRAM = PROGRAMS / "workers.js"
NATIVES = "--allow-natives-syntax"


class WorkersTest(NodeTest):
    def recompiled(self):
        return {row["name"]: row["repeats"] for row in self.report("--recompiled")["rows"]}

    def optimised(self, name):
        return sum(tier["compilations"] for tier in self.row(name)["tiers"] if tier["tier"] == "optimised")

    def remove_map(self):
        for row in self.report("--by", "thread")["rows"]:
            Path(f"/tmp/perf-{row['pid']}.map").unlink(missing_ok=True)

    @harness.counts_samples
    def test_from_memory(self):
        self.profile(NEWEST, NATIVES, "workers.js", 4, "together", "unstable")
        self.assertGreaterEqual(self.optimised("steady"), 3)
        self.assertEqual(self.recompiled(), {"fickle": 5})

    @harness.counts_samples
    def test_a_jitdump(self):
        self.profile(NEWEST, NATIVES, "--perf-prof", "workers.js", 3, "in-turn", "unstable")
        self.assertGreaterEqual(self.optimised("steady"), 3)
        self.assertEqual(self.recompiled(), {"fickle": 5})

    def test_an_imported_perf_map(self):
        for order in "together", "in-turn":
            self.call("perf", "record", "-q", "-N", "--no-bpf-event", "-k1", "-e", "cpu-clock:u", "-F1000",
                      "-o", "perf.data", "--", NEWEST, NATIVES, "--perf-basic-prof", PROGRAM, 4, order, "unstable",
                      env={"NODE_EXTRA_CA_CERTS": ""})
            self.call(harness.JITSCOPE, "import", "perf.data")
            self.remove_map()
            self.assertEqual(self.recompiled(), {"fickle": 5})

    @harness.counts_samples
    def test_each_loop_may_get_a_version_of_its_own(self):
        for node, flags in (OLDEST, []), (NEWEST, ["--perf-prof"]):
            self.profile(node, NATIVES, *flags, "workers.js", 0, "together", "loops")
            self.assertGreaterEqual(self.optimised("loops"), 3)
            self.assertEqual(self.recompiled(), {})


if __name__ == "__main__":
    harness.main()
