"""Counts from an instrumentation profile, beside time."""
import harness
import recordings


def record(name, entries, function_hash=1):
    return f"{name}\n{function_hash}\n1\n{entries}\n\n"


class Counts(recordings.TestCase):
    def counts(self, profile):
        (self.dir / "app.proftext").write_text(profile)
        report = self.report("--profdata", "app.proftext")
        self.notes = " ".join(report["notes"])
        return {row["self"]: row.get("counts") for row in report["rows"]}

    def test_entries_targets_and_sizes(self):
        work = self.counts(recordings.DEMO_PROFILE)[35]
        self.assertEqual(work, {
            "entries": 1234,
            "call_targets": {"total": 100, "top": [{"value": "parse", "count": 90}, {"value": "square", "count": 10}]},
            "sizes": {"total": 8, "top": [{"value": "17-31", "count": 6}, {"value": "8", "count": 2}]}})
        self.assertIn("1234 work app.js:5\n90 90% calls parse\n10 10% calls square\n6 75% size 17-31\n",
                      self.text("report", "--profdata", "app.proftext"))

    def test_an_edge_count_is_not_passed_off_as_an_entry_count(self):
        self.assertNotIn("entries", self.counts(":ir\n" + record("work", 7))[35])
        self.assertIn("-pgo-instrument-entry", self.notes)

    def test_mangled_and_local_names(self):
        self.use(recordings.flat({"_ZN2ns4stepEi": 1, ("helper", "src/a.c", 1): 2, ("helper", "src/b.c", 1): 3,
                                  ("helper", "src/c.c", 1): 4}))
        counts = self.counts(record("_ZN2ns4stepEi", 10) + record("a.c;helper", 20) + record("b.c:helper", 30))
        self.assertEqual({key: it and it["entries"] for key, it in counts.items()}, {1: 10, 2: 20, 3: 30, 4: None})

    def test_a_shared_name_goes_to_the_module_that_was_instrumented(self):
        recording = recordings.demo(self.dir)
        recording.sample(1, recording.code("work", module="host"))
        self.use(recording)
        counts = self.counts(record("work", 7) + record("main", 1))
        self.assertEqual((counts[35]["entries"], counts[1]), (7, None))
        self.assertEqual(set(self.counts(record("work", 7)).values()), {None})
        self.assertIn("fit several", self.notes)

    def test_two_versions_of_a_function_give_no_count(self):
        self.assertIsNone(self.counts(record("work", 7) + record("work", 8, function_hash=2))[35])

    def test_wrong_files(self):
        self.counts(record("other", 1))
        self.assertIn("No function of app.proftext", self.notes)
        self.assertIn("absent.profdata", self.refusal("report", "--profdata", "absent.profdata"))


harness.main()
