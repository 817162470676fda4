"""Which functions `jitscope diff` takes to be the same."""
import re
import zlib

import harness
import recordings

UNSURE = "unsure"


def recorded(text, file="/app/a.js", outline=True):
    """A function is marked NAME@SAMPLES: before its first character; without a name it is anonymous."""
    recording, starts, lines = recordings.Recording(), [], []
    for number, marked in enumerate(text.split("\n"), 1):
        while mark := re.search(r"(\w*)@(\d+):", marked):
            marked = marked[:mark.start()] + marked[mark.end():]
            starts.append({"line": number, "column": len(marked[:mark.start()].encode("utf-16-le")) // 2 + 1})
            starts[-1]["name"] = mark[1] or "(anonymous)"
            recording.sample(int(mark[2]), recording.code(file=file, **starts[-1]))
        lines.append(marked)
    data = "\n".join(lines).encode()
    recording.add("source", file=file, path=file, size=len(data), crc32=zlib.crc32(data),
                  **({"text": data, "starts": starts} if outline else {}))
    return recording


class Matching(recordings.TestCase):
    def pairs(self, old, new):
        """Each row's old and new samples; and UNSURE once, if any row is."""
        self.use(old, "old.rec")
        self.use(new, "new.rec")
        return {UNSURE if row["unsure"] else (row["old_self"], row["self"])
                for row in self.json("diff", "old.rec", "new.rec")["rows"] if row["old_self"] or row["self"]}

    def edited(self, old, new, **options):
        return self.pairs(recorded(old, **options), recorded(new, **options))

    def test_copies_follow_a_line_that_was_added_above_them(self):
        text = "@9:let jobs = [\n@10:n => f(n),\n@20:n => f(n),\n@30:n => f(n)];\nfunction named named@40:(n) {}"
        for outline in True, False:
            self.assertEqual(self.edited(text, text.replace("@9:", "@9:// New.\n"), outline=outline),
                             {(count, count) for count in (9, 10, 20, 30, 40)})

    def test_one_more_copy_could_be_any_of_them(self):
        old = "let jobs = [\n@10:n => f(n),\n@20:n => f(n)];"
        self.assertEqual(self.edited(old, old.replace("];", ",\n@30:n => f(n)];")), {UNSURE})
        old = old.replace("[\n", "[")
        self.assertEqual(self.edited(old, old.replace("[", "[@30:n => f(n),\n")), {UNSURE})
        old = "go(@10:{0}, @20:{0});".format("n => { " + "f(n); " * 20 + "}")
        self.assertEqual(self.edited(old, old.replace("@10:", "@30:n => { " + "f(n); " * 20 + "}, @10:")), {UNSURE})

    def test_a_function_is_paired_with_its_edited_self(self):
        old = "go(@10:n => f(n));\ngo(@20:n => g(n));\ngo(@30:n => h(n));"
        self.assertEqual(self.edited(old, "// New.\n" + old.replace("@20:n => g(n)", "@99:n => g(n * 5)")),
                         {(10, 10), (20, 99), (30, 30)})

    def test_a_name_that_was_inferred_passes_to_another_function(self):
        old = "let jobs = [\ns@10:n => f(n),\njobs@20:n => g(n)];"
        new = "let jobs = [\ns@10:n => f(n),\ns@20:n => g(n),\njobs@30:n => h(n)];"
        self.assertEqual(self.edited(old, new), {(10, 10), (20, 20), (0, 30)})
        self.assertEqual(self.edited(old, new, outline=False), {UNSURE})
        self.assertEqual([group["name"] for group in self.json("diff", "old.rec", "new.rec")["unsure_groups"]],
                         ["[unnamed functions]"])

    def test_a_name_that_is_written_outweighs_the_text(self):
        self.assertEqual(self.edited("let work = work@10:n => f(n);", "let old = old@20:n => f(n);\n"
                                     "let work = async function work@30:(n) { old(n) }"), {(10, 30), (0, 20)})

    def test_functions_of_one_line(self):
        old = 'go("😀é", @10:n => f(n), @20:n => g(n), @30:n => h(n));'
        same = {(10, 10), (20, 20), (30, 30)}
        self.assertEqual(self.edited(old, 'go("", @30:n => h(n), @40:n => k(n), @10:n => f(n), @20:n=>g(n));'),
                         same | {(0, 40)})
        self.assertEqual(self.edited(old, old.replace("@20:n => g(n)", "@99:n => g(n * 5)")),
                         {(10, 10), (20, 99), (30, 30)})
        self.assertEqual(self.edited(old, "\r\n\t" + old + "\r\n"), same)

    def test_a_neighbour_without_samples_is_not_taken_for_it(self):
        self.assertEqual(self.edited("go(@10:n => f(n));\ngo(n => g(n));", "go(@20:n => g(n));\ngo(n => f(n));"),
                         {(10, 0), (0, 20)})
        text = "class A {\n  run%s() { f() }\n}\nclass B {\n  run%s() { g() }\n}"
        self.assertEqual(self.edited(text % (" run@10:", ""), "// New.\n" + text % ("", " run@20:")),
                         {(10, 0), (0, 20)})

    def test_files_that_were_moved_or_renamed(self):
        text = "start();\ngo(@10:n => f(n));\ngo(@20:n => g(n));"
        for file in "/other/place/a.js", "/app/renamed.js":
            self.assertEqual(self.pairs(recorded(text), recorded("// New.\n" + text, file)), {(10, 10), (20, 20)})

    def test_another_file_of_the_same_name_is_not_a_moved_one(self):
        self.assertEqual(self.pairs(recorded("a();\nlet helper@10:f = 1;", "/x/index.js"),
                                    recorded("b();\nlet helper@20:g = 2;", "/y/index.js")), {UNSURE})

    def test_a_name_that_went_to_another_file(self):
        stays = "function main main@10:() {}\n"
        old, new = recorded(stays + "function work work@20:(n) {}"), recorded(stays)
        new.sample(30, new.code("work", file="/app/b.js", line=1))
        self.assertEqual(self.pairs(old, new), {(10, 10), (20, 30)})
        unchanged = recorded(stays + "function work (n) {}")
        unchanged.sample(30, unchanged.code("work", file="/app/b.js", line=1))
        self.assertEqual(self.pairs(old, unchanged), {(10, 10), (20, 0), (0, 30)})

    def test_numbers_that_compilers_give(self):
        for name in ("a.B.lambda$main${}", "a.B${}.run", "main::{{lambda(int)#{}}}::operator()", "main::$_{}::f",
                     "main.main.func{}", "a.BKt.main$lambda-{}"):
            def run(shift):
                return recordings.flat({(name.format(shift + i), "B", shift + 2 * i): 10 * i for i in (1, 2, 3)}
                                       | {("last", "B", shift + 20): 5})
            self.assertEqual(self.pairs(run(0), run(1)), {(5, 5), (10, 10), (20, 20), (30, 30)}, name)

    def test_hidden_classes_differ_on_every_run(self):
        name = "long a.B$$Lambda{}.apply(int)"
        self.use(recordings.flat({name.format("$14/0x0000000800c03000"): 50}), "old.rec")
        self.use(recordings.flat({name.format("/0x00007f12a4001a00"): 50}), "new.rec")
        report = self.json("diff", "old.rec", "new.rec")
        self.assertEqual([(group["name"], group["change"]) for group in report["unsure_groups"]],
                         [(name.format("*"), 0)])

    def test_numbers_without_lines_hold_only_while_none_is_new(self):
        def run(*counts):
            return recordings.flat({f"a.B.lambda$main${i}": count for i, count in enumerate(counts)})
        self.assertEqual(self.pairs(run(10, 20), run(11, 21)), {(10, 11), (20, 21)})
        self.assertEqual(self.pairs(run(10, 20), run(30, 10, 20)), {UNSURE})

    def test_callees_tell_swapped_functions_apart(self):
        def run(*callees):
            recording = recordings.Recording()
            for line, (callee, count) in enumerate(callees, 2):
                function = recording.code("(anonymous)", file="a.js", line=line)
                recording.sample(count, function)
                recording.sample(50, function, recording.code(callee))
            return recording
        self.assertEqual(self.pairs(run(("parse", 10), ("print", 20)), run(("print", 21), ("parse", 11))),
                         {(10, 11), (20, 21), (50, 50)})

    def test_a_checksum_does_not_vouch_for_a_binary_that_was_built_earlier(self):
        def run(shift):
            recording = recordings.flat({(f"a.B.lambda$main${i}", "B", shift + 5 + i): 10 + i for i in range(3)})
            recording.add("source", file="B", path="/B", size=1, crc32=1)
            return recording
        self.assertEqual(self.pairs(run(0), run(1)), {(10, 10), (11, 11), (12, 12)})

    def test_nor_does_an_outline(self):
        def run(top):
            text = top + "start\none\ntwo\nthree\nlast\n"
            recording = recordings.flat({(f"a.B.lambda$main${i}", "B", 2 + i): 10 + i for i in range(3)}
                                        | {("a.B.last", "B", 5): 5})
            recording.add("source", file="B", path="/B", size=len(text), crc32=1, text=text)
            return recording
        self.assertEqual(self.pairs(run(""), run("new\n")), {(5, 5), (10, 10), (11, 11), (12, 12)})

    def test_an_overload_that_only_one_run_used(self):
        def run(line):
            return recordings.flat({("a.B.first", "B", 2): 10, ("a.B.add", "B", line): 20, ("a.B.last", "B", 30): 30})
        self.assertEqual(self.pairs(run(5), run(15)), {(10, 10), (30, 30), UNSURE})

    def test_thousands_on_one_line(self):
        def run(numbers):
            recording, text, starts = recordings.Recording(), "go(", []
            for number in numbers:
                starts.append({"line": 1, "column": len(text) + 1})
                text += f"n=>n+{number},"
                recording.sample(number, recording.code("(anonymous)", file="a.js", **starts[-1]))
            recording.add("source", file="a.js", path="/a.js", size=len(text), crc32=1, text=text, starts=starts)
            return recording
        self.assertEqual(self.pairs(run(range(2, 3000)), run(range(1, 3000))),
                         {(0, 1)} | {(number, number) for number in range(2, 3000)})


harness.main()
