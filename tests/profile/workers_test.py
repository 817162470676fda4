"""`merge` on several threads, which the TSan build runs too."""
import harness
import profiles
from profiles import CORPUS, LLVM_22, Function, raw_profile

THREADS = "-j8"


class Workers(profiles.TestCase):
    def assert_same_on_threads(self, *arguments):
        expected = self.merged("-j1", *arguments)
        for _ in range(3):
            self.assertEqual(self.merged(THREADS, *arguments), expected)

    def test_every_format(self):
        files = [file for name in ("ir", "binary-id", "temporal", "vtable", "shared")
                 for file in sorted(CORPUS.glob(f"*/{name}.prof*"))]
        self.assert_same_on_threads(*(file for file in files for _ in range(4)))

    def test_one_large_binary_that_the_other_threads_wait_for(self):
        self.write("large", raw_profile([Function(f"f{number}", [number, 1]) for number in range(20000)]))
        self.assert_same_on_threads(*["large"] * 16)

    def test_more_binaries_than_are_remembered(self):
        binaries = [raw_profile([Function(f"f{number}", [1]), Function("all", [2])]) for number in range(1200)]
        files = [self.write(str(number), binary) for number, binary in enumerate(binaries)]
        self.merged(THREADS, *files, *files)
        functions = self.functions("merged")
        self.assertEqual(functions.pop("all")["counters"], [4 * len(files)])
        self.assertEqual([function["counters"] for function in functions.values()], [[2]] * len(files))

    def test_correlated_files(self):
        self.call("clang-22", "-fprofile-instr-generate", "-mllvm", "-profile-correlate=binary",
                  profiles.HERE / "programs/calls.c", "-o", "program")
        self.call("./program", 100, env={"LLVM_PROFILE_FILE": "run"})
        self.assert_same_on_threads("--binary-file=program", *["run"] * 32)

    def test_bad_files_among_good_ones(self):
        good = LLVM_22 / "ir.profraw"
        files = [good, self.write("cut", good.read_bytes()[:300]), self.write("empty", "")] * 16
        result = self.profdata("merge", THREADS, "--failure-mode=warn", "-o", "out", *files)
        self.assertIn("skipped 16 of 48 files", result.stderr)
        self.assertEqual((self.dir / "out").read_bytes(), self.merged(*[good] * 16))
        self.assertRegex(self.refusal(THREADS, *files), "cut: .*: offset")


if __name__ == "__main__":
    harness.main()
