"""Bad inputs are named with their offset and cause, and never half merged."""
import struct
import zlib

import harness
import profiles
from profiles import LLVM_22, Function, raw_profile, uleb

GOOD = LLVM_22 / "ir.profraw"


def patched(data, offset, value, layout="<Q"):
    changed = bytearray(data)
    struct.pack_into(layout, changed, offset, value)
    return bytes(changed)


class BadInput(profiles.TestCase):
    def expect(self, contents, pattern):
        self.assertRegex(self.refusal("-j1", GOOD, self.write("bad", contents)),
                         f"warning: bad: (.*: )?{pattern}(.*\n)+.*error: no profile can be merged")

    def cut_files(self):
        """One of each format, damaged near its end."""
        indexed = (LLVM_22 / "ir.profdata").read_bytes()
        last_name = max(indexed.index(name) + len(name) for name in (b"square", b"apply", b"main"))
        return [self.write("cut.profraw", GOOD.read_bytes()[:-8]),
                self.write("cut.profdata", patched(indexed, last_name + 8, 2 ** 40)),
                self.write("cut.proftext", (LLVM_22 / "ir.proftext").read_text() + "last\n1\n2\n3\n")]

    def test_the_old_output_stays_whole(self):
        self.write("out", "old")
        for name in self.cut_files() + ["missing"]:
            result = self.profdata("merge", "-o", "out", GOOD, name, status=1)
            self.assertRegex(result.stderr, f"{name}: (.*: offset [0-9]+: |No such file)")
        self.assertEqual([(path.name, path.read_text()) for path in self.dir.glob("out*")], [("out", "old")])

    def test_a_skipped_file_adds_nothing(self):
        files, expected = self.cut_files(), self.merged(GOOD)
        size = sum((self.dir / name).stat().st_size for name in files)
        for mode, inputs in [("all", [GOOD, *files]), ("warn", [*files, GOOD])]:
            result = self.profdata("merge", "-o", "out", "-j1", f"--failure-mode={mode}", *inputs)
            self.assertIn(f"skipped 3 of 4 files ({size} bytes)", result.stderr)
            self.assertEqual((self.dir / "out").read_bytes(), expected)
        self.assertIn("no profile can be merged", self.refusal("--failure-mode=all", *files))
        self.assertEqual(self.merged(GOOD, self.write("empty", "")), expected)

    def test_unknown_versions(self):
        for version in (3, 12):
            self.expect(patched(GOOD.read_bytes(), 8, version), f"offset 8: unknown raw profile version {version}")
        self.expect(patched((LLVM_22 / "ir.profdata").read_bytes(), 8, 15), ".*indexed profile version 15")

    def test_declared_sizes_are_checked(self):
        size_fields = [2, 3, 4, 5, 6, 7, 8, 9, 13, 14]
        for index in size_fields:
            self.expect(patched(GOOD.read_bytes(), 8 * index, 2 ** 61), "offset [0-9]+: truncated or damaged")
        self.expect(":ir\nf\n1\n4000000000\n1\n", "offset .*expected a counter")

    def test_limits(self):
        bomb = zlib.compress(b"f" * 2 ** 22)
        self.expect(raw_profile([Function("f", [1])], names=uleb(2 ** 22) + uleb(len(bomb)) + bomb),
                    ".*past the limit of 256 times")
        header, record = 88, 48
        shared = raw_profile([Function("f", [1] * 1000)] + [Function("f", [1])] * 40, version=7)
        for start in range(header + record, header + 41 * record, record):
            shared = shared[:start] + shared[header:header + record] + shared[start + record:]
        self.expect(shared, ".*too many times over")
        sites = raw_profile([Function("f", [1])] * 20)
        for index in range(20):
            sites = patched(sites, header + index * record + 44, 2 ** 16 - 1, "<H")
        self.expect(sites, ".*expected the data of 1310700 value sites")

    def test_too_many_binaries_in_one_file(self):
        self.expect(b"".join(raw_profile([Function(f"f{number}", [1])]) for number in range(10001)),
                    ".*limit of 10000 different binaries")

    def test_damaged_names_of_a_known_binary(self):
        plain = (LLVM_22 / "names-plain.profraw").read_bytes()
        message = self.refusal("-j1", self.write("good", plain), self.write("bad", plain.replace(b"negate", b"negatf")))
        self.assertRegex(message, "bad: .*: offset [0-9]+: no name in the file has the hash")

    def test_other_profiles_are_named(self):
        self.write("sample", "main:100:1\n 1: 10\n")
        self.call("llvm-profdata-22", "merge", "--sample", "--extbinary", "sample", "-o", "binary")
        for name in ("sample", "binary"):
            self.assertIn("a sample profile", self.refusal(name))
        self.expect(b"\x81rforpm\xff" + bytes(64), ".*MemProf")
        self.expect(patched((LLVM_22 / "ir.profdata").read_bytes(), 8, 13 | 1 << 62), ".*MemProf")
        self.expect(":ir\n".encode("utf-16"), ".*UTF-16")
        self.expect(bytes(4096), "offset 0: expected a raw, indexed or text profile")

    def test_a_text_profile_may_start_like_another_format(self):
        self.assertEqual(list(self.functions(self.write("text", "adcg\n1\n1\n1\n"))), ["adcg"])

    def test_text_errors_give_the_line(self):
        self.expect(":ir\n\nf\n1\n2\n3\n-4\n", "offset 13: line 7: expected a counter as a whole number.*`-4`")
        self.expect(":irr\n", "offset 0: line 1: expected a flag")

    def test_names_stay_text(self):
        self.write("odd", raw_profile([Function('a\x1b[2J\n"b', [1])]))
        self.assertIn('a\\x1b[2J\\x0a"b:', self.profdata("show", "--all-functions", "odd").stdout)
        self.assertEqual(list(self.functions("odd")), ['a\\x1b[2J\\x0a"b'])
        self.assertIn("cannot hold the name", self.refusal("--text", "odd"))

    def test_a_full_disk(self):
        self.assertIn("No space left", self.profdata("merge", "-o", "/dev/full", GOOD, status=1).stderr)


if __name__ == "__main__":
    harness.main()
