"""Under the timer sampler, LeakSanitizer gives the verdict that it gives without."""
import shutil
from pathlib import Path

import harness
from harness import JITSCOPE
from sampling import SamplingTest, status_of

SOURCE = Path(__file__).parent / "programs" / "leaky.c"
TIMER = ("--sampler", "timer")
CLANG = shutil.which("clang-19") or shutil.which("clang")
# The harness takes a report for a fault of ours, so the programs write theirs to files of their own.
OPTIONS = {"ASAN_OPTIONS": "log_path=verdict:symbolize=0", "LSAN_OPTIONS": "log_path=verdict:symbolize=0"}


class LeakCheckTest(SamplingTest):
    def build(self, compiler, *flags):
        if not compiler or self.call(compiler, *flags, "-pthread", SOURCE, "-o", "leaky", status=None).returncode:
            self.skipTest(f"cannot build with {flags}")

    def take_verdict(self):
        files = list(self.dir.glob("verdict.*"))
        lines = [line for file in files for line in file.read_text().splitlines()]
        for file in files:
            file.unlink()
        return [line for line in lines if line.startswith("SUMMARY") or "fatal error" in line]

    def assert_same_verdicts(self, *words, before=()):
        for case in ("leak", "clean"):
            command = (*before, "./leaky", case, *words)
            status, verdict = self.call(*command, status=None, env=OPTIONS).returncode, self.take_verdict()
            self.assertEqual((status != 0, len(verdict)), (case == "leak", case == "leak"), verdict)
            self.record(*command, flags=TIMER, status=status, env=OPTIONS)
            self.assertEqual(self.take_verdict(), verdict)

    def test_each_compiler_and_runtime(self):
        runtimes = CLANG and Path(self.call(CLANG, "-print-resource-dir").stdout.strip()) / "lib" / "linux"
        for compiler, *flags in (("gcc", "-fsanitize=address"), ("gcc", "-fsanitize=leak"),
                                 ("gcc", "-fsanitize=address", "-static-libasan", "-s"),
                                 (CLANG, "-fsanitize=address"), (CLANG, "-fsanitize=leak", "-s"),
                                 (CLANG, "-fsanitize=address", "-shared-libasan", f"-Wl,-rpath,{runtimes}")):
            with self.subTest(compiler=compiler, flags=flags):
                self.build(compiler, *flags)
                self.assert_same_verdicts()
                self.assert_same_verdicts("threads")

    def test_a_preloaded_runtime(self):
        self.build("gcc")
        library = self.call("gcc", "-print-file-name=liblsan.so").stdout.strip()
        self.assert_same_verdicts(before=("env", f"LD_PRELOAD={library}"))

    def test_a_grandchild(self):
        self.build("gcc", "-fsanitize=address")
        self.assert_same_verdicts("threads", before=("sh", "-c", '("$@"; exit $?); exit $?', "sh"))

    @harness.counts_samples
    def test_it_is_sampled_until_the_check(self):
        self.build("gcc", "-fsanitize=address")
        self.record("./leaky", "clean", "work", flags=TIMER, env=OPTIONS)
        rows = {row["name"]: row["total"] for row in self.report()["rows"]}
        self.assertAlmostEqual(rows["before_the_check"], 200, delta=20)
        self.assertIn("[not sampled: leak check]", rows)

    def test_attach(self):
        self.build("gcc", "-fsanitize=leak")
        for case, status in (("leak", 23), ("clean", 0)):
            program = self.start("./leaky", case, "threads", "prompt", "work", env=OPTIONS)
            program.stdout.readline()
            recorder = self.start(JITSCOPE, "attach", *TIMER, program.pid)
            self.wait_until(lambda: status_of(program.pid, "TracerPid") != "0")
            program.communicate("\n")
            self.assert_status(program.returncode, status)
            self.assertEqual(len(self.take_verdict()), case == "leak")
            self.assert_status(recorder.wait())


if __name__ == "__main__":
    harness.main()
