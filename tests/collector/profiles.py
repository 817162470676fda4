"""What the tests of this folder ask of a recording."""
import re
from collections import Counter
from pathlib import Path

import harness

SOURCES = Path(__file__).parent / "programs"
COLLECTORS = harness.BUILD / "lib/jitscope"
GENERATED = ("jit", "unnamed", "ambiguous")


def marked_lines(*paths):
    """The lines that say what share of their program's time they take, by (file name, line)."""
    return {(path.name, number): int(match[1])
            for path in paths for number, line in enumerate(path.read_text().split("\n"), 1)
            if (match := re.search(r"SHARE (\d+)", line))}


class ProfileTest(harness.TestCase):
    def rows(self, *flags):
        return {row["name"]: row for row in self.report(*flags)["rows"]}

    def generated(self):
        """Self samples outside any binary, by name."""
        counts = Counter()
        for row in self.report()["rows"]:
            if row["kind"] in GENERATED:
                counts[row["name"]] += row["self"]
        return +counts

    def line_samples(self, *files):
        counts = Counter()
        for row in self.report("--by", "line")["rows"]:
            if Path(row["file"]).name in files:
                counts[Path(row["file"]).name, row["line"]] += row["self"]
        return +counts

    def events(self):
        return self.call(harness.JITSCOPE, "events", "jitscope.rec").stdout

    def assert_named(self):
        counts = self.generated()
        named = sum(count for name, count in counts.items() if not name.startswith("["))
        self.assertGreater(named, 20, counts)
        self.assertGreaterEqual(named / sum(counts.values()), 0.95, counts)

    def assert_shares(self, counts, expected, points=5):
        total, whole = sum(counts.values()), sum(expected.values())
        self.assertGreater(total, 20, counts)
        for key in {*counts, *expected}:
            self.assertAlmostEqual(100 * counts.get(key, 0) / total, 100 * expected.get(key, 0) / whole,
                                   delta=points, msg=f"{key} in {counts}, against {expected}")


class AheadOfTimeTest(ProfileTest):
    """Compares shares.c under lli with the same bitcode compiled ahead of time."""

    FILES = ("shares.c", "mix.h")
    # The loops take turns far faster than samples come, so this is 2,500 independent draws: 5 points is 3.5
    # standard deviations of the difference between two such profiles, at worst.
    RATE = 10000
    REPEATS = 550

    def profile(self, *command, **options):
        self.record(*command, self.REPEATS, flags=["-F", self.RATE], **options)
        functions = Counter()
        for row in self.report()["rows"]:
            if Path(row["file"]).name in self.FILES:
                functions[row["name"]] += row["self"]
        return functions, self.line_samples(*self.FILES)

    def compile(self, version):
        self.call(f"clang-{version}", "-O2", "-g", "-emit-llvm", "-c", SOURCES / "shares.c", "-o", "shares.bc")
        self.call(f"clang-{version}", "-O2", "-g", "shares.bc", "-o", "shares")
        self.expected = self.profile("./shares")

    def check(self, *command, **options):
        with self.subTest(command=command, **options):
            functions, lines = self.profile(*command, "shares.bc", **options)
            self.assert_shares(functions, self.expected[0])
            self.assert_shares(lines, self.expected[1])
            self.assert_shares(lines, marked_lines(SOURCES / "shares.c", SOURCES / "mix.h"), points=8)
            self.assert_named()
            rows = self.rows()
            self.assertEqual(Path(rows["innermost"]["file"]).name, "mix.h")
            self.assertEqual([rows[name]["compilations"] for name in ("outer", "plain", "split")], [1, 1, 1])
            stacks = [stack for stack, _ in self.stacks() if stack[-1] == "innermost"]
            self.assertEqual({tuple(stack[-3:]) for stack in stacks}, {("outer", "middle", "innermost")})
