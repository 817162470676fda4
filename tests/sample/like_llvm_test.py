"""Seeded random profiles of each layout, through our commands and through llvm-profdata's."""
import random

import harness
from samples import CORPUS, LLVM, PROFDATA, TestCase

NAMES = ["main", "a", "ab", "_ZN1n4nextEv", "_ZN1n4peekEv", "helper.llvm.77", "zeta", "Zed", "b", "c", "d", "e"]
LAYOUTS = {"lines": (False, False), "probes": (False, True), "contexts": (True, False), "both": (True, True)}


def place(chooser):
    return f"{chooser.randrange(5)}{chooser.choice(['', '', '.1', '.16385', '.67108865'])}"


def count(chooser):
    return chooser.choice([0, 1, 7, chooser.randrange(1000), chooser.randrange(10**10)])


def body(chooser, name, depth, contexts, probes):
    indent = " " * depth
    for _ in range(chooser.randrange(6)):
        targets = "".join(f" {target}:{count(chooser)}" for target in chooser.sample(NAMES, chooser.randrange(4)))
        yield f"{indent}{place(chooser)}: {count(chooser)}{targets}"
    for _ in range(0 if contexts or depth > 3 else chooser.randrange(3)):
        inlinee = chooser.choice(NAMES)
        yield f"{indent}{place(chooser)}: {inlinee}:{count(chooser)}"
        yield from body(chooser, inlinee, depth + 1, contexts, probes)
    # LLVM takes these from whichever copy of a function its hash table has first, so all copies agree.
    if probes:
        yield f"{indent}!CFGChecksum: {NAMES.index(name) + 1000}"
    if probes and len(name) == 1:
        yield f"{indent}!Attributes: 2"


def profile(seed, contexts, probes):
    chooser = random.Random(seed)
    lines = []
    for _ in range(60 if contexts else 10):
        name = chooser.choice(NAMES[:4] + NAMES[-1:] if contexts else NAMES)
        callers = "".join(f"{chooser.choice(NAMES[:2])}:{chooser.randrange(1, 3)} @ "
                          for _ in range(chooser.randrange(4)))
        lines.append(f"{f'[{callers}{name}]' if contexts else name}:{count(chooser)}:{count(chooser)}")
        lines += body(chooser, name, 1, contexts, probes)
    return "\n".join(lines) + "\n"


class LikeLlvmTest(TestCase):
    def output(self, tool, command, *arguments, into="output"):
        (self.dir / into).unlink(missing_ok=True)
        self.call(tool, command, "--sample", *arguments, "-o", into)
        return (self.dir / into).read_bytes()

    def assert_same(self, *arguments, order=list):
        with self.subTest(arguments=arguments):
            ours, theirs = (order(self.output(tool, *arguments).splitlines()) for tool in (PROFDATA, LLVM))
            self.assertEqual(ours, theirs)
            self.assertTrue(ours)

    def inputs(self, layout):
        return [self.write(f"{layout}{seed}.txt", profile(seed, *LAYOUTS[layout])) for seed in (1, 2, 3)]

    def test_sums_are_the_same(self):
        for layout in LAYOUTS:
            first, second, third = self.inputs(layout)
            self.assert_same("merge", "--text", first, second, f"--weighted-input=5,{third}")
            self.assert_same("merge", "--text", first, second, "--convert-sample-profile-layout=flat")
            self.assert_same("merge", "--text", first, "--function=a|next", "--no-function=^ab$", "--split-layout")
            self.assert_same("merge", "--text", first, "--profile-isfs", "--fs-discriminator-pass=Pass1")

    def test_contexts_are_nested_and_trimmed_the_same(self):
        nest, merge, trim = "--convert-sample-profile-layout=nest", "--sample-merge-cold-context", \
            "--sample-trim-cold-context"
        for layout in ("contexts", "both"):
            for options in ([nest], [nest, "--generate-merged-base-profiles"], [merge], [trim],
                            [merge, trim, "--profile-summary-cold-count=900"],
                            [merge, "--sample-frame-depth-for-cold-context=2", "--profile-summary-cutoff-cold=900000"]):
                self.assert_same("merge", "--text", *self.inputs(layout), *options)

    def test_binary_files_of_lines_have_the_same_bytes(self):
        symbols = self.write("symbols", "zeta\nmain\nnever_ran\n")
        for options in ([], ["--binary"], ["--use-md5"], ["--split-layout"], ["--gen-partial-profile"],
                        ["--profile-isfs"], [f"--prof-sym-list={symbols}"],
                        ["--extbinary-write-vtable-type-prof", CORPUS / "lines.txt"]):
            self.assert_same("merge", *self.inputs("lines"), *options)

    def test_each_reads_what_the_other_writes(self):
        for layout in LAYOUTS:
            for options in ([], ["--compress-all-sections"], ["--use-md5"]):
                with self.subTest(layout=layout, options=options):
                    self.output(PROFDATA, "merge", *self.inputs(layout), *options, into="ours")
                    self.output(LLVM, "merge", *self.inputs(layout), *options, into="theirs")
                    expected = self.output(LLVM, "merge", "--text", "theirs")
                    self.assertEqual(self.output(LLVM, "merge", "--text", "ours"), expected)
                    self.assertEqual(self.output(PROFDATA, "merge", "--text", "theirs"), expected)
                    self.assertEqual(*(self.output(LLVM, "show", "--detailed-summary", file)
                                       for file in ("ours", "theirs")))

    def test_show_prints_the_same(self):
        for layout in LAYOUTS:
            first = self.inputs(layout)[0]
            self.assert_same("show", "--detailed-summary", first)
            self.assert_same("show", "--json", first)
            self.assert_same("show", "--hot-func-list", first, order=sorted)  # LLVM leaves ties in any order
        for file in ("lines.afdo", "lines-packed.afdo", "nested.afdo", "contexts.afdo"):
            self.assert_same("show", "--show-sec-info-only", CORPUS / file)
        self.assert_same("show", "--show-prof-sym-list", "--function=main", CORPUS / "lines.afdo")
        self.assert_same("show", "--topn=1", CORPUS / "lines-plain.afdo")
        self.assert_same("show", CORPUS / "alias.gcov")

    def test_overlap_prints_the_same(self):
        for layout in LAYOUTS:
            first, second, _ = self.inputs(layout)
            self.output(LLVM, "merge", first, second, into="both")
            for options in ([], ["--similarity-cutoff=700000"], ["--value-cutoff=1000"], ["--function=next"]):
                self.assert_same("overlap", first, "both", *options, order=sorted)
            self.assert_same("overlap", first, second)
            self.assert_same("overlap", first, self.write("idle", profile(4, *LAYOUTS[layout]).split("\n")[0] + "\n"
                                                          + " !CFGChecksum: 1\n" * LAYOUTS[layout][1]))


if __name__ == "__main__":
    harness.main()
