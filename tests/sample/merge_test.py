"""What merge --sample does where llvm-profdata is no guide, and what it may overwrite."""
import hashlib
import shutil

import harness
from samples import CORPUS, LLVM, PROFDATA, TestCase

LINES = CORPUS / "lines.txt"
CONTEXTS = CORPUS / "contexts.txt"
LARGEST = 2**64 - 1


def hashed(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


class MergeTest(TestCase):
    def test_every_format_gives_back_the_text(self):
        self.assertEqual(self.as_text(LINES), LINES.read_text())
        self.assertEqual(self.as_text(CORPUS / "lines.afdo"), LINES.read_text())
        self.assertEqual(self.as_text(CORPUS / "contexts.afdo"), CONTEXTS.read_text())
        self.assertEqual(self.as_text(CORPUS / "alias.gcov"), "main:900:2\n 1: 10\n 2.1: 400 parse:300\n"
                                                              " 3: next:490\n  1: 490\n")

    def test_the_order_of_inputs_does_not_matter(self):
        files = [self.write("a", "f:5:1\n 2: 5 g:2 h:2\n 3: g:1\n"), self.write("b", "h:5:0\nf:1:0\n 3: e:1\n"), LINES]
        self.ours("merge", *files, "-o", "one")
        self.ours("merge", *reversed(files), "-o", "two")
        self.assertEqual((self.dir / "one").read_bytes(), (self.dir / "two").read_bytes())

    def test_a_weight_saturates_with_a_warning(self):
        result = self.ours("merge", "--text", f"--weighted-input={2**63},{self.write('a', 'f:1:0')}",
                           f"--weighted-input=3,{self.write('b', f'g:1:0{chr(10)} 1: h:{2**63}')}")
        self.assertEqual(result.stdout, f"f:{2**63}:0\ng:3:0\n 1: h:{LARGEST}\n")
        self.assertRegex(result.stderr, r"\Ajitscope: warning: b: g: Counter overflow.*\n\Z")

    def test_samples_of_another_build_are_not_added(self):
        old = self.write("old", "f:9:1\n 1: 9\n !CFGChecksum: 1\ng:1:1\n !CFGChecksum: 5\n")
        new = self.write("new", "f:4:1\n 2: 4\n !CFGChecksum: 2\ng:1:1\n !CFGChecksum: 5\n")
        result = self.ours("merge", "--text", old, new)
        self.assertEqual(result.stdout, "f:9:1\n 1: 9\n !CFGChecksum: 1\ng:2:2\n !CFGChecksum: 5\n")
        self.assertRegex(result.stderr, r"\Ajitscope: warning: new: f: Function hash mismatch.*\n\Z")

    def test_layouts_that_do_not_mix_are_never_skipped(self):
        self.assertIn("cannot merge probe-based profile", self.refusal("--failure-mode=all", LINES, CONTEXTS))
        self.assertIn("cannot merge CS profile", self.refusal(CORPUS / "nested.afdo", CONTEXTS))
        self.assertIn("cannot compare CS", self.ours("overlap", CORPUS / "nested.afdo", CONTEXTS, status=1).stderr)
        self.assertIn("use --extbinary", self.refusal("--binary", CONTEXTS))

    def test_hashed_names_meet_plain_ones_and_stay_hashes(self):
        plain = self.write("plain", "f:9:1\n 1: 4 h:4\n 2: g:5\n  1: 5\n")
        self.ours("merge", "--use-md5", plain, "-o", "hashed")
        expected = f"{hashed('f')}:18:2\n 1: 8 {hashed('h')}:8\n 2: {hashed('g')}:10\n  1: 10\n"
        for inputs in ((plain, "hashed"), ("hashed", plain)):
            self.ours("merge", *inputs, "-o", "sum")
            self.assertEqual(self.call(LLVM, "merge", "--sample", "--text", "sum").stdout, expected)
            self.assertIn("fixlenmd5", self.ours("show", "--show-sec-info-only", "sum").stdout)
        self.assertEqual(self.as_text(self.write("numbers", expected)), expected)
        self.assertIn("similarity: 100.000%", self.ours("overlap", plain, "hashed").stdout)
        self.assertIn(f"Function: {hashed('f')}: 9, 1", self.ours("show", "--function=f", "hashed").stdout)
        self.assertEqual(self.as_text("hashed", "--no-function=f"), "")
        self.assertIn(f" 2: {hashed('x')}:5\n", self.as_text("hashed", "-r", self.write("names", "g x\n")))

    def test_remapping_keeps_contexts_checksums_and_symbols(self):
        names = self.write("names", "parse read\nunused idle\n_ZTV4Pipe _ZTV4File\n")
        self.assertEqual(self.as_text(CONTEXTS, "-r", names), CONTEXTS.read_text().replace("parse", "read"))
        self.ours("merge", CORPUS / "lines.afdo", "-r", names, "--extbinary-write-vtable-type-prof", "-o", "renamed")
        shown = self.ours("show", "--show-prof-sym-list", "renamed").stdout
        self.assertIn("2.1: vtables: _ZTV4File:100 \n", shown)
        self.assertTrue(shown.endswith("========\nidle\nmain\nread\n"), shown)

    def test_vtables_are_written_once_wherever_they_are(self):
        text = "f:9:0\n 1: 4\n 1: vtables A:4 \n 1: g:1\n 2: vtables B:2 \n 3: g:1\n 3: vtables C:1 \n"
        self.assertEqual(self.as_text(self.write("a", text)), text)
        self.assertIn("vtables are left out", self.ours("merge", "a", "-o", "b").stderr)

    def test_flattening_keeps_a_call_from_above_its_function_readable(self):
        self.ours("merge", self.write("a", f"f:5:0\n {2**32 - 1}: g:5\n  1: 5\n"), "-o", "flat",
                  "--convert-sample-profile-layout=flat")
        self.assertEqual(self.as_text("flat"), "f:5:5\n 65535: 5 g:5\ng:5:5\n 1: 5\n")

    def test_contexts_survive_the_split_layout(self):
        self.ours("merge", "--split-layout", CONTEXTS, "-o", "split")
        self.assertEqual(self.call(LLVM, "merge", "--sample", "--text", "split").stdout, CONTEXTS.read_text())

    def test_a_size_limit_keeps_as_many_of_the_hottest_as_fit(self):
        text = "".join(f"f{i}:{i}:0\n 1: {i}\n" for i in range(999, 99, -1))
        self.write("many", text)
        self.assertEqual(self.as_text("many", "--output-size-limit=1000"), text[:1000 // 19 * 19])
        self.ours("merge", "many", "--output-size-limit=2000", "-o", "small")
        self.assertIn((self.dir / "small").stat().st_size, range(1980, 2001))
        self.assertTrue(text.startswith(self.as_text("small")))
        self.assertIn("Too much profile data", self.refusal("many", "--output-size-limit=100"))

    def test_show_chooses_every_context_of_a_function_or_one(self):
        def heads(wanted):
            lines = self.ours("show", f"--function={wanted}", CONTEXTS).stdout.splitlines()
            return [line.split(": ")[1] for line in lines if line.startswith("Function")]
        self.assertEqual(heads("next"), ["main:2 @ parse:2 @ next", "main:3 @ print:1.2 @ next"])
        self.assertEqual(heads("main:2 @ parse"), ["main:2 @ parse"])
        missing = self.ours("show", "--function=nex", CONTEXTS)
        self.assertEqual(missing.stdout, "")
        self.assertIn("no entry for `nex`", missing.stderr)

    def test_a_running_total_may_be_replaced_only_if_nothing_is_lost(self):
        total = shutil.copy(CORPUS / "lines.afdo", self.dir / "total")
        keep_vtables = "--extbinary-write-vtable-type-prof"
        for options in ([], ["--binary"], ["--text"], [keep_vtables, "--use-md5"], [keep_vtables, "--function=main"],
                        [keep_vtables, "--convert-sample-profile-layout=flat"],
                        [keep_vtables, CORPUS / "lines-packed.afdo"]):
            with self.subTest(options=options):
                self.assertIn("overwrite", self.ours("merge", "total", LINES, "-o", "total", *options, status=1).stderr)
                self.assertEqual(total.read_bytes(), (CORPUS / "lines.afdo").read_bytes())
        self.ours("merge", "total", LINES, keep_vtables, "-o", "total")
        self.assertEqual(self.as_text("total"), self.as_text(f"--weighted-input=2,{LINES}"))

    def test_one_kind_of_profile_does_not_replace_the_other(self):
        self.call(PROFDATA, "merge", self.write("counted.proftext", ":ir\nf\n1\n1\n5\n"), "-o", "counted")
        self.assertIn("an indexed profile", self.ours("merge", LINES, "-o", "counted", status=1).stderr)
        for name in ("lines-plain.afdo", "lines.txt"):
            shutil.copy(CORPUS / name, self.dir / name)
            self.assertIn("sample profile", self.call(PROFDATA, "merge", "counted", "-o", name, status=1).stderr)
            self.assertIn("sample profile", self.ours("show", LINES, "-o", name, status=1).stderr)
            self.assertIn("--sample", self.call(PROFDATA, "show", name, status=1).stderr)
        self.assertIn("leave out --sample", self.refusal("counted"))
        symbols = self.write("symbols", "main\n")
        result = self.ours("merge", LINES, "--prof-sym-list", symbols, "-o", symbols, status=1)
        self.assertIn("being read", result.stderr)


if __name__ == "__main__":
    harness.main()
