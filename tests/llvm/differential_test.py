"""Random programs print the same as when built ahead of time, wherever their code changes tier.

JITSCOPE_SEEDS=FIRST-LAST, or one number, runs those seeds in every mode, in place of the usual few. A seed decides
the program, its release of LLVM, the hot counts and where the host steps.
"""
import os
import random
import re

import harness
import jit
import random_program

# `stepping-host` is eager or lazy. `jitscope jit` recompiles on a background thread, and so not reproducibly.
MODES = [("orc", "lazy"), ("mcjit", "eager"), ("orc", "background"),
         ("mcjit", "lazy"), ("orc", "eager"), ("mcjit", "background")]
FLAGS = ("-std=c++20", "-w", "-ffp-contract=off", f"-I{jit.SOURCES}")
REMARKS = [r"recompiled (?!a running loop)", "recompiled a running loop of", "promoted to"]
# The background thread looks for changes of habit by the clock, and a short program may slip past it.
STEPPED_REMARKS = [r"counting (?!a running loop).* again", r"counting a running loop .* again"]
FIRST_SEED = 7  # its variadic kernel crashes if LLVM is left to forward calls from it
SMALL_MODULE = 4000  # instructions; a lazy module that has no more skips the baseline tier


def runs():
    """Pairs of a seed and its modes. Half of the modes for each release keep the usual run short."""
    if "JITSCOPE_SEEDS" in os.environ:
        bounds = [int(bound) for bound in os.environ["JITSCOPE_SEEDS"].split("-")]
        return [(seed, MODES) for seed in range(bounds[0], bounds[-1] + 1)]
    return [(seed, MODES[seed % 2 * 3:][:3]) for seed in range(FIRST_SEED, FIRST_SEED + max(len(jit.drivers()), 2))]


class Differential(jit.TestCase):
    def build(self, seed):
        """Gives the bitcode and the right output, which comes from code that no optimiser has touched."""
        source = self.write(f"seed{seed}.cpp", random_program.generate(seed))
        # Where 256-bit vectors have registers, they are passed differently.
        flags = FLAGS + (("-march=native",) if seed % 2 else ())
        self.tool("clang++", *flags, "-pthread", source, "-o", "native")
        program = self.bitcode(source, *flags)
        instructions = re.findall(r"^  [%a-z]", self.tool("llvm-dis", program, "-o", "-").stdout, re.MULTILINE)
        self.assertGreater(len(instructions), SMALL_MODULE * 1.25)  # not every function is deferred
        return program, self.call("./native").stdout

    def run_tiered(self, program, seed, engine, mode):
        hot_count = random.Random(f"{seed} {engine} {mode}").choice([100, 300, 700, 1500])
        if mode == "background":
            return self.jit("--engine", engine, "--reoptimize", "--hot-count", hot_count, "--print-promotions", program,
                            "wait", timeout=60)
        return self.call(harness.PROGRAMS / f"stepping-host-{self.release}", program, engine, mode, hot_count, seed,
                         timeout=60)

    def check_seed(self, seed, modes):
        program, expected = self.build(seed)
        for engine, mode in modes:
            with self.subTest(engine=engine, mode=mode):
                result = self.run_tiered(program, seed, engine, mode)
                self.assertEqual(result.stdout, expected)
                self.assertNotRegex(result.stderr, "warning|error|cannot (?!be moved)")
                for remark in REMARKS + (STEPPED_REMARKS if mode != "background" else []):
                    self.assertRegex(result.stderr, remark)

    def test_results_never_change(self):
        releases = list(jit.drivers())
        for seed, modes in runs():
            self.release = releases[seed % len(releases)]
            with self.subTest(seed=seed, release=self.release):
                self.check_seed(seed, modes)


if __name__ == "__main__":
    harness.main()
