"""`jitscope diff`."""
import random

import harness
import recordings


class Diff(recordings.TestCase):
    def compare(self, old, new, *flags, new_frequency=1000):
        self.use(recordings.flat(old), "old.rec")
        self.use(recordings.flat(new, frequency=new_frequency), "new.rec")
        return self.json("diff", "old.rec", "new.rec", *flags)["rows"]

    def test_real_changes_come_before_noise(self):
        rows = self.compare({"steady": 10000, "faster": 200, "gone": 50}, {"steady": 10200, "faster": 100, "added": 30})
        self.assertEqual([(row["name"], row["old_self"], row["self"], row["noise"]) for row in rows], [
            ("faster", 200, 100, False), ("gone", 50, 0, False), ("added", 0, 30, False),
            ("steady", 10000, 10200, True)])
        self.assertIn("-0.100 s -50% 0.200 s 0.100 s faster [jit]\n-0.050 s gone 0.050 s 0.000 s gone [jit]\n"
                      "+0.030 s new 0.000 s 0.030 s added [jit]\n+0.200 s noise 10.000 s 10.200 s steady [jit]\n",
                      self.text("diff", "old.rec", "new.rec"))

    def test_the_sampling_rate_is_not_a_change(self):
        [row] = self.compare({"same": 1000}, {"same": 4000}, new_frequency=4000)
        self.assertEqual((row["change"], row["noise"]), (0, True))

    def test_shares_ignore_the_length_of_a_run(self):
        rows = self.compare({"a": 500, "b": 300, "c": 200}, {"a": 5000, "b": 1000, "c": 4000}, "--shares")
        self.assertCountEqual([(row["name"], round(row["change"]), row["noise"]) for row in rows],
                              [("a", 0, True), ("b", -20, False), ("c", 20, False)])

    def test_two_samplings_of_one_program_hardly_differ(self):
        generator = random.Random(2)
        runs = [{f"f{i}": max(1, round(generator.gauss(200, 200 ** 0.5))) for i in range(500)} for _ in range(2)]
        self.assertLessEqual(sum(not row["noise"] for row in self.compare(*runs)), 5)

    def test_functions_are_matched_across_edits_but_never_by_guess(self):
        rows = self.compare({("moved", "v1/a.js", 5): 1, ("twin", "a.js", 9): 2, ("twin", "b.js", 9): 3,
                             ("anon", "a.js", 1): 4, ("anon", "a.js", 2): 5},
                            {("moved", "v2/a.js", 8): 10, ("twin", "b.js", 12): 30, ("twin", "a.js", 11): 20,
                             ("anon", "a.js", 3): 40})
        self.assertCountEqual([(row["old_self"], row["self"]) for row in rows],
                              [(1, 10), (2, 20), (3, 30), (4, 0), (5, 0), (0, 40)])
        self.assertEqual([row["name"] for row in rows if row["unsure"]], ["anon"] * 3)

    def test_unsure_functions_are_no_change_and_are_compared_as_a_sum(self):
        old = {("(anonymous)", "a.js", line): 300 for line in (2, 3)} | {"steady": 100}
        new = {("(anonymous)", "a.js", line): 300 for line in (2, 3, 4)} | {"steady": 101}
        rows = self.compare(old, new)
        self.assertEqual([(row["unsure"], row.get("group"), row["noise"]) for row in rows],
                         [(False, None, True)] + [(True, 0, True)] * 5)
        self.assertEqual({row["change"] for row in rows[1:]}, {0})
        [group] = self.json("diff", "old.rec", "new.rec")["unsure_groups"]
        self.assertEqual([group[key] for key in ("old_functions", "functions", "old_self", "self", "noise")],
                         [2, 3, 600, 900, False])
        changes, _, sums = self.text("diff", "old.rec", "new.rec").partition("It is unsure which")
        self.assertNotIn("anonymous", changes)
        self.assertIn("+0.300 s +50% 0.600 s 0.900 s (anonymous), 2 old and 3 new a.js\n", sums)

    def test_the_total_of_a_sum_counts_a_sample_once(self):
        for name, lines in ("old.rec", (2, 3)), ("new.rec", (2, 3, 4)):
            recording = recordings.Recording()
            recording.sample(50, *(recording.code("(anonymous)", file="a.js", line=line) for line in lines))
            self.use(recording, name)
        [group] = self.json("diff", "old.rec", "new.rec")["unsure_groups"]
        self.assertEqual((group["old_total"], group["total"]), (50, 50))

    def test_the_view_is_named(self):
        self.assertIn("This compares the machine's view.", self.text("diff", "jitscope.rec", "jitscope.rec"))

    def test_notes_of_both_are_shown(self):
        text = self.text("diff", "jitscope.rec", "jitscope.rec", "--sort", "total")
        self.assertIn("Old: The demo has a note.", text)
        self.assertIn("noise 0.093 s 0.093 s main", text)


harness.main()
