"""clang finds its functions in what merge --sample writes. It reads through the table of offsets, as no tool does."""
import re

import harness
from samples import TestCase

SOURCE = """\
void sink(int);
__attribute__((noinline)) static void local(int n) {
    sink(n);
}
void outer(int n) {
    local(n);
}
"""
UNIQUE = "-funique-internal-linkage-names"
FLAGS = ["-O2", "-gline-tables-only", "-S", "-emit-llvm", "-o", "-", "a.c"]


class ClangTest(TestCase):
    def entries(self, compiler, profile):
        module = self.call(*compiler, f"-fprofile-sample-use={profile}", *FLAGS).stdout
        counts = dict(re.findall(r'^(!\d+) = !{!"function_entry_count", i64 (-?\d+)', module, re.M))
        return {name: int(counts[node]) for name, node in re.findall(r"^define .*@\S*?(local|outer).*!prof (!\d+)",
                                                                     module, re.M)}

    def test_every_form_gives_the_entry_counts_of_the_text(self):
        self.write("a.c", SOURCE)
        local = re.search(r"@(\S*local\S*__uniq\.\d+)", self.call("clang-22", UNIQUE, *FLAGS).stdout)[1]
        self.write("lines", f"outer:900:300\n 1: 300 {local}:300\n{local}:700:700\n 1: 700\nother:5:5\n 1: g:5\n")
        self.write("contexts", "[outer]:900:300\n 1: 300 local:300\n[other]:5:5\n 1: 5\n[local]:700:700\n 1: 700\n")
        plain = [[], ["--compress-all-sections"], ["--use-md5"], ["--split-layout"]]
        for clang, profile, forms in ((["clang-14", UNIQUE], "lines", plain), (["clang-22", UNIQUE], "lines", plain),
                                      (["clang-22", UNIQUE], "lines", [["--binary"]]),
                                      (["clang-22"], "contexts", plain)):
            expected = self.entries(clang, profile)
            self.assertTrue(len(expected) == 2 and min(expected.values()) >= 300, expected)
            for options in forms:
                with self.subTest(clang=clang, profile=profile, options=options):
                    self.ours("merge", profile, *options, "-o", "merged")
                    self.assertEqual(self.entries(clang, "merged"), expected)


if __name__ == "__main__":
    harness.main()
