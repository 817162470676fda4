"""JIT code gets the name that it had at the time of each sample."""
import os
import shutil
from collections import Counter
from pathlib import Path

import harness
from shares import SharesTest

CHURN = harness.PROGRAMS / "churn"
SCENARIOS = harness.PROGRAMS / "scenarios"
POINTS = 9  # each function gets only some 60 samples
NOBODY = 65534


class NamingTest(SharesTest):
    def record(self, *command, **options):
        result = super().record(*command, **options)
        for pid in {row["pid"] for row in self.report("--by", "thread")["rows"]}:
            Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
        return result

    def check(self, scenario, expected):
        self.record(SCENARIOS, scenario)
        self.assert_shares(self.self_samples(), expected, POINTS)

    def churn(self, output, *arguments, status=0):
        """Returns the samples, with the many small functions as one, and the truth."""
        printed = self.record(CHURN, *arguments, env={"CHURN_OUT": output}, status=status).stdout
        counts = Counter()
        for name, count in self.self_samples().items():
            counts["fn_*" if name.startswith("fn_") else name] += count
        return counts, {words[1]: float(words[2]) for words in map(str.split, printed.splitlines()[:-1])}

    @harness.counts_samples
    def test_many_functions_by_both_routes_count_once(self):
        self.assert_shares(*self.churn("both", "many", 2000, 250), points=6)
        rows = [row for row in self.report()["rows"] if row["kind"] == "jit"]
        self.assertEqual({row["compilations"] for row in rows}, {1})
        hottest = self.report("--by", "line")["rows"][0]
        self.assertEqual((hottest["name"], hottest["line"]), ("hot_a", 5))

    @harness.counts_samples
    def test_a_reused_address_by_jitdump(self):
        self.assert_shares(*self.churn("dump", "reuse", 15, 300), points=7)

    @harness.counts_samples
    def test_a_reused_address_by_map_is_right_or_said_to_be_ambiguous(self):
        counts, truth = self.churn("map", "reuse", 2, 300)
        unsure = sum(counts.pop(name) for name in list(counts) if name.startswith("[ambiguous"))
        self.assertLess(unsure, sum(counts.values()) / 4)
        self.assert_shares(counts, truth, points=8)

    @harness.counts_samples
    def test_a_torn_dump_keeps_its_records_and_warns_once(self):
        self.assert_shares(*self.churn("dump", "kill", 20, 200, status=-9), points=7)
        self.assertEqual(self.notes().count("is damaged at offset"), 1)

    @harness.counts_samples
    def test_a_kill_between_records_is_no_damage(self):
        self.assert_shares(*self.churn("both", "killclean", 20, 200, status=-9), points=7)
        self.assertNotIn("offset", self.notes())

    @harness.counts_samples
    def test_moved_code(self):
        self.check("move", {"moved": 2, "[unknown]": 1, "successor": 1})

    @harness.counts_samples
    def test_mprotect_keeps_the_name(self):
        self.check("mprotect", {"protected": 1})

    @harness.counts_samples
    def test_a_child_has_its_parents_code_as_of_the_fork(self):
        for scenario in "fork-dump", "fork-map":
            with self.subTest(scenario):
                self.check(scenario, {"inherited": 1, "in_child": 1, "in_parent": 1})

    @harness.counts_samples
    def test_exec_forgets_the_old_code(self):
        self.check("exec", {"before_exec": 1, "[unknown]": 1, "after_exec": 1})

    @harness.counts_samples
    def test_three_jits_and_only_one_line_bias(self):
        self.check("three-jits", {"biased": 1, "unbiased": 1, "mapped": 1})
        hottest = self.report("--by", "line")["rows"][:3]
        self.assertEqual({row["name"]: row["line"] or 0 for row in hottest}, {"biased": 5, "unbiased": 5, "mapped": 0})

    @harness.counts_samples
    def test_code_in_a_memfd(self):
        self.check("memfd", {"in_memfd": 1})

    @harness.counts_samples
    def test_threads_are_followed_and_named(self):
        self.check("threads", {"on_main": 1, "on_worker": 1})
        self.assertEqual(set(self.self_samples("--thread", "worker")), {"on_worker"})

    @harness.counts_samples
    def test_pid_and_mount_namespaces(self):
        shutil.copy(SCENARIOS, self.dir)
        self.record("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "sh", "-c",
                    "mount -t tmpfs private /tmp && exec ./scenarios in-tmp")
        self.assert_shares(self.self_samples(), {"dumped": 1, "mapped": 1}, POINTS)

    @harness.counts_samples
    def test_a_map_written_at_exit_is_ambiguous_only_where_addresses_were_reused(self):
        self.check("buffered-map", {"[ambiguous: first | second]": 2, "alone": 1})
        self.assertIn("are ambiguous", self.notes())

    @harness.counts_samples
    def test_a_dump_on_another_clock(self):
        self.check("wall-clock", {"stamped_wrongly": 1})

    def plant_map(self, preparation):
        """Runs unannounced code in a process that first does something to its own map's path."""
        (self.dir / "planted").write_text("200000000 c8 planted\n")
        self.record("sh", "-c", f"map=/tmp/perf-$$.map; {preparation}; exec {SCENARIOS} silent")
        return set(self.self_samples())

    @harness.counts_samples
    def test_a_map_as_a_person_would_type_it(self):
        (self.dir / "planted").write_bytes(b"\xef\xbb\xbf\r\n0X200000000\tC8  typed")
        self.check("copied-map", {"typed": 1})

    @harness.counts_samples
    def test_a_map_line_over_the_limit_is_skipped(self):
        (self.dir / "planted").write_text(f"200000000 c8 kept\n200000000 c8 {'long' * 70_000}\n")
        self.check("copied-map", {"kept": 1})
        self.assertIn("offset 18: expected a line of less than 256 KB", self.notes())

    @harness.counts_samples
    def test_a_link_in_the_maps_place_is_not_followed(self):
        self.assertEqual(self.plant_map("ln -sf $PWD/planted $map"), {"[unknown]"})
        self.assertIn("was not used", self.notes())

    @harness.counts_samples
    def test_the_map_of_an_earlier_process_is_not_used(self):
        self.assertEqual(self.plant_map("touch -d yesterday planted; cp -p planted $map.new; mv $map.new $map"),
                         {"[unknown]"})
        self.assertRegex(self.notes(), "unnamed JIT code, most in scenarios .* perf map or jitdump")

    if os.geteuid() == 0:  # only root can make a file that is somebody else's
        @harness.counts_samples
        def test_another_users_map_is_not_used(self):
            self.assertEqual(self.plant_map(f"chown {NOBODY} planted; cp -p planted $map.new; mv $map.new $map"),
                             {"[unknown]"})
            self.assertIn("profiled user owns", self.notes())


if __name__ == "__main__":
    harness.main()
