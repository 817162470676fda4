"""`jitscope report --format llvm-sample`, with real recordings, clang and llvm-profdata."""
import re

import harness
from harness import JITSCOPE
from known_counts import FLAGS, SOURCE, offset_of, parse

ROUNDS = 30_000_000
SHORT = ROUNDS // 10

LIBRARY = """
static volatile unsigned sink;
%s
__attribute__((noinline)) static void spin(unsigned count) {
    while (count--)
        sink += count %% 3 ? 1 : sink;
}
void %s(unsigned count) { spin(count); sink = 0; }
"""


class SampleProfileTest(harness.TestCase):
    def build(self, *flags, source=SOURCE, output="prog"):
        self.call("clang-22", "-O2", source, *flags, "-o", output)
        return f"./{output}"

    def sample(self, *command):
        self.record(*command, flags=["-F", 10000])

    def convert(self, *flags, status=0):
        return self.call(JITSCOPE, "report", "--format", "llvm-sample", *flags, status=status)

    def assert_near(self, ratio, expected, factor):
        self.assertTrue(expected / factor < ratio < expected * factor, f"{ratio} is not near {expected}")

    @harness.counts_samples
    def test_counts_say_how_often_lines_ran(self):
        self.sample(self.build(*FLAGS), ROUNDS)
        (self.dir / "prog").unlink()
        profile = parse(self.convert().stdout)
        step = profile["step"]
        self.assertLessEqual(set(profile), {"main", "step", "quick", "slow", "add_to_cells"})
        self.assert_near(step.at(offset_of("indirect")) / step.head, 1, 1.5)
        self.assert_near(step.at(offset_of("eighth")) / step.head, 1 / 8, 2.5)
        self.assertEqual(step.at(offset_of("never")), 0)

        (place, name), inlined = next(iter(step.inlinees.items()))
        self.assertEqual((place[0], name), (offset_of("always"), "stir"))
        self.assert_near(inlined.at(offset_of("stir")) / step.head, 1, 1.5)
        self.assertGreater(step.total, inlined.total)
        self.assertGreater(len([line for line, _ in step.lines if line == offset_of("halves")]), 1)

        self.assertEqual(step.targets_at(offset_of("direct")), {"add_to_cells": step.at(offset_of("direct"))})
        # The slow one has most of the time, and a quarter of the calls.
        targets = step.targets_at(offset_of("indirect"))
        self.assertEqual(set(targets), {"quick", "slow"})
        self.assertGreater(targets["quick"], targets["slow"])
        self.assert_near(sum(targets.values()) / step.at(offset_of("indirect")), 1, 1.2)

        cells = profile["add_to_cells"]
        self.assert_near(cells.at(offset_of("vectorised")) / cells.head, 64, 3)

    @harness.counts_samples
    def test_llvm_reads_and_applies_it(self):
        self.sample(self.build(*FLAGS), ROUNDS)
        self.convert("-o", "prog.prof")
        self.convert("-o", "prog.prof")
        ours = parse((self.dir / "prog.prof").read_text())
        for release in 14, 22:
            self.call(f"llvm-profdata-{release}", "merge", "--sample", "--text", "prog.prof", "-o", "again.prof")
            self.assertEqual(parse((self.dir / "again.prof").read_text()), ours)
        built = self.call("clang-22", "-O2", *FLAGS, "-fprofile-sample-use=prog.prof", "-Werror", "-S", "-emit-llvm",
                          "-Rpass-analysis=sample-profile", SOURCE, "-o", "-")
        self.assertIn(f"Applied {ours['step'].at(offset_of('eighth'))} samples", built.stderr)
        self.assertRegex(built.stdout, r"icmp eq ptr %\w+, @_ZL5quickj\.__uniq")

    def test_a_binary_without_what_a_compiler_needs_gets_the_flags(self):
        (self.dir / "old.prof").write_text("old")
        for flags, complaint in ([], "has no line tables"), (["-gline-tables-only"], "where functions start"):
            self.sample(self.build(*flags), SHORT)
            message = self.convert("-o", "old.prof", status=1).stderr
            self.assertRegex(message, f"/prog .*{complaint}.*{' '.join(FLAGS)}")
            self.assertEqual((self.dir / "old.prof").read_text(), "old")
        self.call("gcc", "-O2", "-g", SOURCE, "-o", "prog")
        self.sample("./prog", SHORT)
        self.assertIn("numbers its blocks as gcc", self.convert(status=None).stderr)
        self.sample(self.build("-g"), SHORT)
        result = self.convert()
        self.assertRegex(result.stderr, "/prog has no discriminators.*-fdebug-info-for-profiling")
        self.assertRegex(result.stderr, r"rests on only \d+ samples")
        self.assertIn("step", parse(result.stdout))

    def test_a_run_with_no_samples_is_refused(self):
        self.sample(self.build(*FLAGS), SHORT)
        result = self.convert("--from", 1000, status=1)
        self.assertRegex(result.stderr, "no sample fell")
        self.assertEqual(result.stdout, "")

    def test_filters_choose_the_samples(self):
        self.sample(self.build(*FLAGS), SHORT)
        self.assertEqual(set(parse(self.convert("--name", "slow").stdout)), {"slow"})
        self.assertIn("step", parse(self.convert("--thread", "prog").stdout))
        for flags in ["--view", "program"], ["--tree"], ["--time", "wall"], ["--limit", 3]:
            self.convert(*flags, status=2)
        self.call(JITSCOPE, "report", "--binary", "prog", status=2)

    def test_several_binaries(self):
        for name, padding, flags in (("busy", "", FLAGS[:2]), ("calm", "\n\n", FLAGS[:2]), ("bare", "", [])):
            (self.dir / f"{name}.c").write_text(LIBRARY % (padding, name))
            self.build("-shared", "-fPIC", *flags, source=f"{name}.c", output=f"lib{name}.so")
        (self.dir / "main.c").write_text("void busy(unsigned), calm(unsigned), bare(unsigned);\n"
                                         "int main(void) { busy(60000000); calm(10000000); bare(10000000); }")
        self.sample(self.build(*FLAGS, "-L.", "-lbusy", "-lcalm", "-lbare", f"-Wl,-rpath,{self.dir}", source="main.c"))
        result = self.convert()
        self.assertRegex(result.stderr, r"left out, since code in \S*libbare.so has no line tables")
        self.assertRegex(result.stderr, r"`spin` of \S*calm.c, for that of \S*busy.c.*-funique-internal-linkage-names")
        busy, calm = (parse(self.convert("--binary", name).stdout)["spin"] for name in ("libbusy.so", "./libcalm.so"))
        self.assertEqual(parse(result.stdout)["spin"], busy)
        self.assertLess(calm.total, busy.total)
        self.assertIn("has no line tables", self.convert("--binary", "libbare.so", status=1).stderr)
        self.assertIn("no binary called `other`", self.convert("--binary", "other", status=1).stderr)

    def test_each_symbol_of_one_function_has_its_own_counts(self):
        (self.dir / "spin.h").write_text(LIBRARY % ("", "NAME"))
        for name in "first", "second":
            (self.dir / f"{name}.cpp").write_text(f'#define NAME {name}\n#include "spin.h"\n')
        (self.dir / "main.cpp").write_text("void first(unsigned), second(unsigned);\n"
                                           "int main() { first(10000000); second(10000000); }")
        self.sample(self.build(*FLAGS, "first.cpp", "second.cpp", source="main.cpp"))
        symbols = set(re.findall(r"_ZL4spinj\.__uniq\.\d+", self.call("nm", "prog").stdout))
        self.assertEqual(len(symbols), 2)
        self.assertEqual(set(re.findall(r"^(_ZL4spin\S*?):", self.convert().stdout, re.M)), symbols)


if __name__ == "__main__":
    harness.main()
