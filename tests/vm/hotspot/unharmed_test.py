"""A JVM behaves as it does without jitscope, and has its one flag back afterwards."""
import os
import re
import signal
import subprocess

import harness
from harness import JITSCOPE
from jdks import SAMPLERS, JavaTest, tool

UNLOCK = "-XX:+UnlockDiagnosticVMOptions"
RANDOM_ADDRESS = re.compile(r"SharedBaseAddress.*")


class UnharmedTest(JavaTest):
    def test_it_prints_the_same(self):
        for flags in [], [UNLOCK, "-XX:+PrintFlagsFinal", "-Xmx64m"]:
            command = tool("java"), *flags, "-version"
            expected = self.call(*command)
            for sampler in SAMPLERS:
                result = self.record(*command, flags=["-q", "--sampler", sampler])
                errors = [line for line in result.stderr.splitlines() if not line.startswith("jitscope: ")]
                self.assertEqual(errors, expected.stderr.splitlines())
                self.assertEqual(RANDOM_ADDRESS.sub("", result.stdout), RANDOM_ADDRESS.sub("", expected.stdout))

    def test_it_can_write_a_class_archive(self):
        self.call(tool("jar"), "cf", "split.jar", "-C", self.classes, "Split.class")
        self.record(tool("java"), "-XX:ArchiveClassesAtExit=split.jsa", "-cp", "split.jar", "Split", 1)
        self.assertEqual(sorted(os.listdir(self.dir)), ["jitscope.rec", "split.jar", "split.jsa"])

    def flag_under_run(self, *flags, ours=()):
        return self.record(*self.java(UNLOCK, *flags, "Flag"), flags=ours, input="?").stdout.strip()

    def test_the_flag_is_set_unless_somebody_has_chosen(self):
        self.assertEqual(self.flag_under_run(), "true")
        self.assertEqual(self.flag_under_run("-XX:-DebugNonSafepoints"), "false")
        self.assertEqual(self.flag_under_run(ours=["--no-runtime-flags"]), "false")

    def flag_around_attach(self, *flags, ours=()):
        jvm = self.start(*self.java(UNLOCK, *flags, "Flag"))

        def ask():
            print("?", end="", file=jvm.stdin, flush=True)
            return jvm.stdout.readline().strip()

        before = ask()
        with subprocess.Popen([JITSCOPE, "attach", *ours, str(jvm.pid)], cwd=self.dir, text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as recorder:
            next(line for line in recorder.stderr if "attached to" in line)
            during = [ask() for _ in range(3)][-1]
            recorder.send_signal(signal.SIGINT)
            recorder.communicate()
        self.assert_status(recorder.returncode)
        after = ask()
        jvm.terminate()
        return before, during, after

    def test_attach_leaves_the_flag_as_it_was(self):
        self.assertEqual(self.flag_around_attach(), ("false", "true", "false"))
        self.assertEqual(self.flag_around_attach("-XX:+DebugNonSafepoints"), ("true",) * 3)
        self.assertEqual(self.flag_around_attach(ours=["--no-runtime-flags"]), ("false",) * 3)

    @harness.counts_samples
    def test_its_own_perf_map_is_kept_and_doubles_nothing(self):
        self.record(*self.java(UNLOCK, "-XX:+DumpPerfMapAtExit", "Split", 200))
        os.unlink(f"/tmp/perf-{self.report('--by', 'thread')['rows'][0]['pid']}.map")
        self.assertEqual([name for name in self.rows() if "Split.first" in name], ["Split.first"])
        self.assert_nearly_all(self.stacks_in("Split.first"), lambda stack: (
            "call_stub;Split.main;Split.work;Split.round;Split.first" in ";".join(stack)))


if __name__ == "__main__":
    harness.main()
