"""Sample profiles as people save them, damaged ones, and ones past the limits."""
import struct
import zlib

import harness
from samples import CORPUS, TestCase

LINES = (CORPUS / "lines.txt").read_text()
NAMES, FUNCTIONS, COMPRESSED = 2, 32, 1


def uleb(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + uleb(number >> 7)


def extended(*sections):
    """Each section is its type, flags and contents."""
    head = (CORPUS / "lines.afdo").read_bytes()[:10] + struct.pack("<Q", len(sections))
    offset = len(head) + 32 * len(sections)
    for kind, flags, contents in sections:
        head += struct.pack("<4Q", kind, flags, offset, len(contents))
        offset += len(contents)
    return head + b"".join(contents for _, _, contents in sections)


class BadInputTest(TestCase):
    def test_text_as_people_save_it_reads_the_same(self):
        variants = {"crlf": LINES.replace("\n", "\r\n"), "mark": "\ufeff" + LINES, "no last newline": LINES.rstrip(),
                    "blank lines": "\n" + LINES.replace("\n", "\n \n\n"), "spaces": LINES.replace("\n", " \t\n"),
                    "comments": "# by hand\n" + LINES.replace("\n", "\n   # note\n"),
                    "case": LINES.replace("vtables", "VTABLES")}
        for name, text in variants.items():
            with self.subTest(name):
                self.assertEqual(self.as_text(self.write("a", text)), LINES)

    def test_names_need_not_be_mangled(self):
        text = "ns::f(int, char *):9:1\n 1: 4 vector<pair<int, int> >::at:3 a::b:1\n 2: operator new[]:5\n"
        self.assertEqual(self.as_text(self.write("a", text)), text)

    def test_a_bad_line_is_named_with_its_cause(self):
        for line, cause in ((" 1: x", "'NUM[.NUM]: NUM"), (" 1: 5 g", "'mangled_name:NUM'"), ("\t1: 5", "not tabs"),
                            (" 1: -5 g:1", "'NUM[.NUM]: NUM"), (" 1: 5x g:1", "'NUM[.NUM]: NUM"),
                            (f" 1: {2**64}", "'NUM[.NUM]: NUM"), (" 65536: 1", "at most 65535"),
                            (" !Checksum: 1", "!CFGChecksum"), ("g:1", "'mangled_name:NUM:NUM'"),
                            ("[f:1 @ g]:1:1", "no [context]"), ("1: 5", "indented")):
            with self.subTest(line):
                message = self.refusal(self.write("a", f"f:1:1\n{line}\n"))
                self.assertRegex(message, " a: .*offset 6: line 2: expected ")
                self.assertIn(cause, message)
        self.assertIn("a context such as", self.refusal(self.write("a", "[f @ g]:1:1\n")))
        self.assertIn("UTF-16", self.refusal(self.write("a", LINES.encode("utf-16"))))

    def test_a_file_that_was_cut_short_is_refused(self):
        for name in ("lines.afdo", "lines-packed.afdo", "lines-plain.afdo", "alias.gcov"):
            whole = (CORPUS / name).read_bytes()
            cuts = [self.write(f"cut{size}", whole[:size]) for size in range(9, len(whole))]
            lines = self.refusal("--failure-mode=all", *cuts).splitlines()
            self.assertIn("no profile can be merged", lines.pop())
            for cut, line in zip(cuts, lines, strict=True):
                self.assertRegex(line, f"{cut}: Truncated profile data: offset [0-9]+: ")

    def test_a_bad_file_is_skipped_whole(self):
        bad = self.write("bad", "main:7:7\n 1: 7\nother:1:1\n oops\n")
        self.assertEqual(self.as_text("--failure-mode=all", bad, CORPUS / "lines.txt"), LINES)
        self.refusal("--failure-mode=all", "--max-skipped=0", bad, CORPUS / "lines.txt")

    def test_an_empty_file_adds_nothing(self):
        result = self.ours("merge", "--text", self.write("empty", ""), CORPUS / "contexts.txt", "empty")
        self.assertEqual(result.stdout, (CORPUS / "contexts.txt").read_text())
        self.assertIn("empty: the profile is empty", result.stderr)

    def test_damage_is_placed(self):
        names = (NAMES, 0, b"\1f\0")
        wrong_name = b"\0\1\5\0\0"
        self.assertIn("name table: offset 86: expected an index in the table of names",
                      self.refusal(self.write("a", extended(names, (FUNCTIONS, 0, wrong_name)))))
        packed = zlib.compress(wrong_name)
        stored = uleb(len(wrong_name)) + uleb(len(packed)) + packed
        self.assertRegex(self.refusal(self.write("a", extended(names, (FUNCTIONS, COMPRESSED, stored)))),
                         "offset 85: expected an index .*, 1 bytes into the unpacked section")
        self.assertIn("Uncompress failure: offset 85",
                      self.refusal(self.write("a", extended(names, (FUNCTIONS, COMPRESSED, stored[:-1] + b"?")))))
        newer = bytearray(extended(names))
        newer[9] += 1
        self.assertIn("format version: offset 9: expected version 103, found 104", self.refusal(self.write("a", newer)))

    def test_limits_refuse_what_is_past_them(self):
        def inlined(depth):
            return "f:1:1\n" + "".join(f"{' ' * level}1: f:1\n" for level in range(1, depth + 1))

        def context(depth):
            return f"[{'f:1 @ ' * depth}f]:1:1\n"
        for text in (inlined, context):
            self.ours("merge", self.write("a", text(1000)), "-o", "deep")
            self.assertEqual(self.as_text("deep"), text(1000))
            self.assertIn("limit of 1000", self.refusal(self.write("a", text(1001))))
        names = (NAMES, 0, b"\1f\0")
        for sections, limit in (([names, (FUNCTIONS, 0, b"\0\0" + b"\1\0\1\1\0\0" * 100_000)], "limit of 1000 levels"),
                                ([(FUNCTIONS, COMPRESSED, uleb(2**40) + b"\1x")], "limit of 256 times"),
                                ([names] * 1025, "limit of 1024"),
                                ([(NAMES, 0, uleb(2**60) + b"f\0")], "Truncated profile data")):
            self.assertIn(limit, self.refusal(self.write("a", extended(*sections))))

    def test_names_stay_text(self):
        self.write("a", extended((NAMES, 0, b"\1f\x1b[2J\ng\0"), (FUNCTIONS, 0, b"\0\0\5\1\1\0\5\1\0\5\0")))
        for options in ([], ["--json"], ["--hot-func-list"]):
            shown = self.ours("show", "a", *options).stdout
            self.assertNotIn("\x1b", shown)
            self.assertIn("x1b[2J", shown)
        self.assertIn(r"cannot hold the name `f\x1b[2J\x0ag`", self.refusal("--text", "a"))


if __name__ == "__main__":
    harness.main()
