"""What scripts written for llvm-profdata rely on: response files, its phrases, and its output."""
import os
import re

import harness
import profiles
from profiles import LLVM_22

LLVM = "llvm-profdata-22"
GOOD = LLVM_22 / "ir.profraw"
LIST = ["merge", "--dump-input-file-list"]


class ResponseFiles(profiles.TestCase):
    def test_they_are_split_as_llvm_splits_them(self):
        for name in "a b", "c\\d", "e'f", "#g", "@h", "é", "inner":
            self.write(name, "")
        (self.dir / "folder").mkdir()
        self.write("folder/outer", "@nested inner")
        self.write("nested", "'a b'")
        for text in ["'a b' \"a\"\\ b a' 'b", r"""'c\\d' c\\d "e'f" 'e\'f'""", "\ufeffé\r\n\r\n\t#g\r\n", "'' é \"\"",
                     "@h", "@folder/outer @nested", "inner 'a b"]:
            with self.subTest(text):
                self.write("words", text)
                self.assertEqual(self.profdata(*LIST, "@words").stdout, self.call(LLVM, *LIST, "@words").stdout)

    def test_every_subcommand_may_be_in_one(self):
        for line in [f"show {GOOD}", f"merge --text {GOOD}", f"overlap {GOOD} {GOOD}",
                     f"order {LLVM_22}/temporal.profraw"]:
            expected = self.profdata(*line.split()).stdout
            self.assertEqual(self.profdata("@" + self.write("words", line)).stdout, expected)
        self.assertEqual(self.call(harness.JITSCOPE, "profdata", "@words").stdout, expected)

    def test_what_is_refused(self):
        self.write("circle", "@round")
        self.write("round", "@./circle")
        for number in range(70):
            self.write(f"deep{number}", f"@deep{number + 1}")
        for number in range(6):
            self.write(f"wide{number}", f"@wide{number + 1} " * 20)
        self.write("utf16", "a".encode("utf-16"))
        for name, words in [("circle", "recursive expansion"), ("deep0", "limit of 64"), ("wide0", "limit of 10000"),
                            ("utf16", "offset 0: this is UTF-16"), (".", "Is a directory")]:
            self.assertIn(words, self.refusal(GOOD, "@" + name))
        self.assertIn("overwrite words", self.profdata("@" + self.write("words", f"show {GOOD} -o words"),
                                                       status=1).stderr)


class Phrases(profiles.TestCase):
    def test_llvms_words_come_first_and_ours_follow(self):
        raw, indexed = GOOD.read_bytes(), (LLVM_22 / "ir.profdata").read_bytes()
        for contents in [raw[:20], raw[:300], raw[:8] + b"\x63" + raw[9:], indexed[:16], indexed[:-8],
                         indexed[:8] + b"\x63" + indexed[9:], indexed[:24] + b"\1" + indexed[25:], b"\xff\1\2\3" * 4,
                         ":irr\n", "f\nx\n1\n1\n", "f\n1\n1\n1.5\n", "f\n1\n2\n1\n", "f\n1\n1\n1\n$1.5\n",
                         "f\n1\n1\n1\n$1\nx\n"]:
            with self.subTest(contents[:30]):
                self.write("bad", contents)
                theirs = self.call(LLVM, "show", "bad", status=1).stderr.splitlines()[0]
                phrase = re.sub(r"(?<=expected version = )\d+", "", theirs)
                self.assertRegex(self.profdata("show", "bad", status=1).stderr, re.escape(phrase) + r"\d*: offset \d+")

    def test_a_failed_merge_names_every_bad_file(self):
        files = [self.write("one", "f\n1\n1\n"), GOOD, self.write("two", "f\n1\n1\nx\n")]
        self.assertRegex(self.refusal("-j1", *files),
                         "warning: one: truncated profile data.*\n.*warning: two: malformed instrumentation"
                         ".*\n.*error: no profile can be merged.* 2 of 3\n$")

    def test_warnings(self):
        for text, words in [("f\n1\n1\n1\nf\n1\n2\n1\n1\n", "text: f: function basic block count change detected"),
                            ("f\n1\n1\n1\nf\n1\n2\n1\n1\n", "is generated from the same binary"),
                            ("f\n1\n1\n1\n1\n1\n1\n2\n8:1\n8:2\n", "warning: invalid profile created")]:
            for tool in LLVM, profiles.PROFDATA:
                self.assertIn(words, self.call(tool, "merge", "--text", self.write("text", ":ir\n" + text)).stderr)

    def test_a_link_lends_its_name(self):
        os.symlink(profiles.PROFDATA, self.dir / "llvm-profdata")
        self.assertIn("See llvm-profdata merge -help", self.call("./llvm-profdata", "merge", status=1).stderr)

    def test_every_subcommand_tells_its_version_and_options(self):
        for words in [], ["merge"], ["show"], ["overlap"], ["order"]:
            self.assertRegex(self.profdata(*words, "--version").stdout, r"^jitscope profdata .*\n.*LLVM version 22\.")
            if words:
                self.assertIn("usage:", self.profdata(*words, "-help-hidden").stdout)


class Skipping(profiles.TestCase):
    def test_past_the_limit_the_old_output_stays(self):
        files, expected = [GOOD] * 71 + [self.write("cut", GOOD.read_bytes()[:300])] * 29, self.merged(*[GOOD] * 71)
        for mode in "all", "warn":
            options = ["merge", "-o", "out", f"--failure-mode={mode}", *files]
            for limit in "28", "0", "28.99%", "0%":
                self.write("out", "old")
                self.assertIn(f"past --max-skipped={limit}",
                              self.profdata(*options, "--max-skipped", limit, status=1).stderr)
                self.assertEqual((self.dir / "out").read_text(), "old")
            for limit in "29", "29%", "100%", "1000":
                self.profdata(*options, "--max-skipped", limit)
                self.assertEqual((self.dir / "out").read_bytes(), expected)

    def test_the_merge_stops_at_the_limit(self):
        messages = self.refusal("-j1", "--failure-mode=all", "--max-skipped=2", *["missing"] * 10, GOOD)
        self.assertEqual(messages.count("warning:"), 3)

    def test_mistakes(self):
        self.assertIn("needs --failure-mode", self.refusal("--max-skipped=1", GOOD, status=2))
        for limit in "", "%", ".%", "-1", "1.5", "101%", "1.2.3%", "9" * 30 + "%":
            self.assertIn("takes a number",
                          self.refusal("--failure-mode=all", f"--max-skipped={limit}", GOOD, status=2))


class Output(profiles.TestCase):
    def test_show_text_keeps_the_files_order(self):
        for line in ["fe.profraw", "fe.profdata", "mcdc.profraw", "ir.profdata", "ir+cs.profdata", "temporal.profdata"]:
            arguments = ["show", "--text", "--all-functions", LLVM_22 / line]
            self.assertEqual(self.profdata(*arguments).stdout, self.call(LLVM, *arguments).stdout, line)

    def test_show_text_keeps_what_the_counters_mean(self):
        shown = self.profdata("show", "--text", "--all-functions", LLVM_22 / "entry-first.profdata").stdout
        self.assertEqual(self.merged("--text", self.write("text", shown)),
                         self.merged("--text", LLVM_22 / "entry-first.profdata"))

    def test_swifts_names_are_not_bitmaps(self):
        self.assertEqual(list(self.functions(self.write("text", "f\n1\n1\n1\n$s4main\n1\n1\n1\n"))), ["f", "$s4main"])

    def test_a_filter_may_be_a_name_of_msvc(self):
        self.merged(self.write("text", ":ir\n?f@@YAXXZ\n1\n1\n1\n?g@@YAXXZ\n1\n1\n1\n"), "--function=?g@@YAXXZ")
        self.assertEqual(list(self.functions("merged")), ["?g@@YAXXZ"])

    def test_a_length_of_zero_drops_the_traces(self):
        self.merged(LLVM_22 / "temporal.profraw", "--temporal-profile-max-trace-length=0")
        self.assertEqual([self.shown("merged")[key] for key in ("traces", "traces_seen")], [[], 0])


if __name__ == "__main__":
    harness.main()
