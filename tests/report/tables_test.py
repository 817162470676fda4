"""Tables, trees, filters and folded stacks."""
import random
from collections import Counter

import harness
import recordings


def figures(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class Tables(recordings.TestCase):
    def test_functions_own_their_inlined_time_and_recursion_counts_once(self):
        report = self.report()
        self.assertEqual(report["samples"], 100)
        self.assertIn("The demo has a note.", report["notes"])
        self.assertEqual(figures(report["rows"], "name", "module", "file", "line", "kind", "self", "total"), [
            ("square", "engine", "app.js", 10, "jit", 40, 40), ("work", "engine", "app.js", 5, "jit", 35, 83),
            ("parse", "library", "", 0, "jit", 25, 25), ("main", "engine", "app.js", 1, "jit", 0, 93)])

    def test_text(self):
        text = self.text("report")
        self.assertIn("demo app.js: 100 samples, 0.10 s of CPU time", text)
        self.assertIn("40.0% 40.0% 40 inlined square app.js:10\n35.0% 83.0% 35 jit work app.js:5\n", text)
        self.assertIn("Note: The demo has a note.", text)

    def test_other_groupings(self):
        self.assertEqual(figures(self.report("--by", "line")["rows"], "name", "line", "self", "total"), [
            ("square", 11, 40, 40), ("work", 6, 35, 35), ("parse", 0, 25, 25), ("main", 3, 0, 83),
            ("work", 7, 0, 40), ("main", 2, 0, 10), ("work", 8, 0, 8)])
        for by, expected in {"file": [("app.js", 75, 93), ("[no source]", 25, 25)],
                             "module": [("engine", 75, 93), ("library", 25, 25)],
                             "thread": [("main-thread", 93, 93), ("worker", 7, 7)]}.items():
            self.assertEqual(figures(self.report("--by", by)["rows"], "name", "self", "total"), expected)
            self.assertRegex(self.text("report", "--by", by), f"{expected[0][1]}.0% .*{expected[0][0]}")

    def test_past_the_limit_of_inlining_the_outer_calls_are_left_out(self):
        recording = recordings.Recording()
        calls = [{"name": str(depth + 1), "parent": depth} for depth in range(2000)]
        recording.sample(1, recording.code("compiled", inline_calls=calls, lines=[{"line": 1, "call": 2000}]))
        self.use(recording)
        self.assertEqual(self.stacks(), [(["compiled", *map(str, range(2000 - 1023, 2001))], 1)])

    def test_sort_and_limit(self):
        self.assertEqual(figures(self.report("--sort", "total", "--limit", 2)["rows"], "name"), [("main",), ("work",)])
        self.assertIn("3 more rows", self.text("report", "--limit", 1))

    def test_split_by_tier_and_compilation(self):
        work = self.report("--split")["rows"][1]
        self.assertEqual((work["compilations"], work["code_size"]), (2, 15))
        self.assertEqual(figures(work["tiers"], "tier", "self", "code_size"),
                         [("baseline", 20, 3), ("optimised", 15, 12)])
        self.assertEqual(figures(work["split"], "number", "self", "unloaded"), [(1, 20, 1.001), (2, 15, None)])
        self.assertIn("15.0% 15 1 12 optimised\n15.0% 15 12 #2 at 1.002 s\n", self.text("report", "--split"))

    def test_recompiled_counts_one_tier_in_one_process(self):
        recording = recordings.Recording()
        for index in range(3):
            recording.code("unstable", tier="optimised")
            recording.code("tiered", tier=f"tier {index}")
            recording.code("in every process", pid=200 + index)
        self.use(recording)
        self.assertEqual(figures(self.report("--recompiled")["rows"], "name", "repeats"), [("unstable", 3)])
        self.assertIn("3 48 0.0% unstable [jit] 3 optimised", self.text("report", "--recompiled"))

    def test_stubs_and_versions_for_loops_are_not_recompilations(self):
        recording = recordings.Recording()
        for _ in range(3):
            for name in "JS:*unstable app.js:1:1", "JS:o*looping app.js:2:1", "JS:~flushed app.js:3:1", "Builtin:Add":
                recording.code(name)
            recording.code("Demo.spin", tier="C2 OSR")
        self.use(recording)
        self.assertEqual(figures(self.report("--recompiled")["rows"], "name", "repeats"), [("unstable", 3)])

    def test_code_from_a_vms_memory_is_recompiled_only_if_it_is_other_machine_code_of_the_program(self):
        recording, interpreted, runtime = recordings.Recording(), 64, 128
        bodies = [(name, flags, 0x1000 * (1 if name == "read again" else 2 + index))
                  for name, flags in [("unstable", 0), ("read again", 0), ("bytecode", interpreted), ("stub", runtime)]
                  for index in range(3)]
        for number, (name, flags, address) in enumerate(bodies, 1):
            recording.add("code", name=name, address=address, size=16, flags=flags, from_memory=1)
            recording.add("sample", duration=10**6, addresses=[0], id=number, tid=recordings.PID)
        self.use(recording)
        self.assertCountEqual(figures(self.report()["rows"], "name", "self", "compilations"),
                              [("unstable", 3, 3), ("read again", 3, 3), ("bytecode", 3, 0), ("stub", 3, 3)])
        self.assertIn("An interpreter ran it", self.text("annotate", "bytecode"))
        self.assertEqual(figures(self.report("--recompiled")["rows"], "name", "repeats"), [("unstable", 3)])

    def test_code_that_is_both_reported_and_read_from_memory_counts_once(self):
        recording = recordings.Recording()
        address = recording.code("both", tier="optimised")
        recording.wait_until(1)
        recording.add("code", name="both", tier="optimised", address=address, size=16, from_memory=1)
        recording.add("sample", duration=10**6, addresses=[0], id=2, tid=recordings.PID)
        self.use(recording)
        row, = self.report("--split")["rows"]
        self.assertEqual((row["compilations"], row["code_size"], row["tiers"][0]["compilations"]), (1, 16, 1))
        self.assertLess(max(body["loaded"] for body in row["split"]), 1)

    def test_namesakes_on_one_line_are_shown_and_chosen_by_column(self):
        recording = recordings.Recording()
        for samples, name, column in (5, "(anonymous)", 10), (3, "(anonymous)", 40), (2, "alone", 70):
            recording.sample(samples, recording.code(name, file="min.js", line=1, column=column))
        self.use(recording)
        self.assertEqual(figures(self.report()["rows"], "column", "self"), [(10, 5), (40, 3), (70, 2)])
        self.assertRegex(self.text("report"), r"min.js:1:10\n.* min.js:1:40\n.* alone min.js:1\n")
        self.assertEqual(self.report("--callers", "(anonymous)@min.js:1:40")["rows"][0]["total"], 3)
        refusal = self.call(harness.JITSCOPE, "report", "--callers", "(anonymous)@min.js:1", status=None).stderr
        self.assertIn("(anonymous)@min.js:1:10\n  (anonymous)@min.js:1:40\n", refusal)

    def test_a_recording_without_samples_works_in_every_format(self):
        self.use(recordings.Recording())
        for flags in (), ("--tree",), ("--by", "thread"):
            self.assertIn("no samples", self.text("report", *flags))
            self.assertEqual(self.report(*flags)["rows"], [])
        for format in "folded", "pprof", "speedscope", "html":
            self.jitscope("report", "--format", format)


class Trees(recordings.TestCase):
    def tree(self, *flags):
        return figures(self.report(*flags)["rows"], "depth", "name", "total", "self")

    def test_call_tree(self):
        self.assertEqual(self.tree("--tree"), [
            (0, "main", 93, 0), (1, "work", 83, 35), (2, "square", 40, 40), (2, "parse", 8, 8), (1, "parse", 10, 10),
            (0, "parse", 4, 0), (1, "parse", 4, 0), (2, "parse", 4, 4), (0, "[cut short]", 3, 0), (1, "parse", 3, 3)])

    def test_callers_and_callees(self):
        self.assertEqual(self.tree("--callers", "parse"), [
            (0, "parse", 25, 25), (1, "main", 10, 10), (1, "work", 8, 8), (2, "main", 8, 8), (1, "[cut short]", 3, 3)])
        self.assertEqual(self.tree("--callees", "work"),
                         [(0, "work", 83, 35), (1, "square", 40, 40), (1, "parse", 8, 8)])

    def test_small_branches_are_said_to_be_left_out(self):
        text = self.text("report", "--inverted", "--min-share", 30)
        self.assertIn("40.0% 40.0% inlined square app.js:10\n40.0% 40.0% jit work app.js:5\n", text)
        self.assertNotIn("parse", text)
        self.assertIn("under 30%", text)

    def test_folded_stacks_with_notes_on_stderr(self):
        result = self.jitscope("report", "--format", "folded")
        self.assertCountEqual(result.stdout.splitlines(),
                              [f"{stack} {n}" for stack, n in recordings.DEMO_STACKS.items()])
        self.assertIn("The demo has a note.", result.stderr)

    def test_random_stacks_add_up(self):
        generator = random.Random(1)
        recording = recordings.Recording()
        addresses = {name: recording.code(name) for name in "abcdef"}
        stacks, own, total = Counter(), Counter(), Counter()
        for depth in [generator.randint(1, 6) for _ in range(500)] + [1024]:
            names = generator.choices("abcdef", k=depth)
            count, cut = generator.randint(1, 9), generator.random() < 0.2
            recording.sample(count, *(addresses[name] + generator.randrange(3) for name in names), cut_short=cut)
            stacks[("[cut short]",) * cut + tuple(names)] += count
            own[names[-1]] += count
            total.update(dict.fromkeys(names, count))
        self.use(recording)
        self.assertCountEqual([(tuple(names), count) for names, count in self.stacks()], stacks.items())
        self.assertCountEqual(figures(self.report()["rows"], "name", "self", "total"),
                              [(name, own[name], total[name]) for name in addresses])
        self.assertEqual({name: count for depth, name, count, _ in self.tree("--inverted") if depth == 0}, own)
        self.assertEqual(self.tree("--callers", "a")[0], (0, "a", total["a"], own["a"]))


class Filters(recordings.TestCase):
    def test_time_and_thread(self):
        early = self.report("--to", 1)
        self.assertEqual((early["samples"], early["rows"][0]["name"]), (30, "work"))
        self.assertEqual(self.report("--from", 1, "--thread", "main-thread")["samples"], 63)
        self.assertEqual(self.report("--thread", recordings.WORKER)["samples"], 7)
        self.assertEqual(self.report("--thread", "worker", "--thread", recordings.PID)["samples"], 100)

    def test_a_name_keeps_the_shares(self):
        report = self.report("--name", "WOR")
        self.assertEqual((report["samples"], figures(report["rows"], "name", "total")), (100, [("work", 83)]))
        self.assertEqual(self.stacks("--name", "square"), [(["main", "work", "square"], 40)])

    def test_what_matches_nothing_gets_suggestions(self):
        self.assertIn("the nearest names are `square`", self.refusal("report", "--name", "sqare"))
        self.assertIn("the nearest names are `parse`", self.refusal("report", "--callers", "prase"))
        self.assertIn("101 (worker)", self.refusal("report", "--thread", "nobody"))

    def test_an_ambiguous_name_gets_a_list_that_can_be_typed_back(self):
        self.use(recordings.flat({("run", "a/x.js", 1): 1, ("run", "b/x.js", 1): 2, ("run", "b/x.js", 11): 3,
                                  ("run", "b/x.js", 0): 4, ("ns::Parser::step(int)", "@scope/y.cc", 2): 5}))
        choices = self.refusal("report", "--callers", "run").split(":\n")[1].split()
        self.assertEqual([self.report("--callers", choice)["rows"][0]["self"] for choice in choices], [1, 2, 3, 4])
        for short in "step", "Parser::step", "step@@scope/y.cc:2":
            self.assertEqual(self.report("--callers", short)["rows"][0]["self"], 5)


class Usage(recordings.TestCase):
    def test_bad_options_say_what_is_allowed(self):
        for flags, message in [(("--by", "tier"), "function, line, file, module or thread"),
                               (("--format", "xml"), "speedscope or llvm-sample"), (("--from", "nan"), "plain number"),
                               (("--from", 2, "--to", 1), "later than"), (("--tree", "--recompiled"), "choose one"),
                               (("--format", "folded", "--by", "line"), "--by and --sort are for"),
                               (("--callees", "a", "--inverted"), "--callers shows"),
                               (("-o", "page.html"), "add --format html"), (("--no-source",), "for --format html"),
                               (("--format", "html", "--source-dir", "nowhere"), "takes a folder"),
                               (("a", "b"), "usage:"), (("--colour",), "unknown option")]:
            self.assertIn(message, self.refusal("report", *flags, status=2))
        self.assertIn("text or json", self.refusal("diff", "a", "b", "--format", "html", "--limit", 1, status=2))
        (self.dir / "run.rec").touch()
        self.assertIn("name a function", self.refusal("annotate", "run.rec", status=2))

    def test_a_failure_leaves_old_files_whole(self):
        (self.dir / "out").write_text("old")
        self.refusal("report", "--callers", "nothing", "-o", "out")
        self.assertIn("out", self.refusal("report", "out", "-o", "other"))
        self.assertEqual((self.dir / "out").read_text(), "old")
        self.assertIn("would overwrite", self.refusal("report", "-o", "./jitscope.rec"))
        self.assertIn("No space left", self.refusal("report", "-o", "/dev/full"))
        self.assertEqual(self.report()["samples"], 100)


harness.main()
