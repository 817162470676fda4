"""The program cannot tell that it runs under jitscope, and a run that cannot start says what to do."""
import os
import pty
import shutil
import signal
import subprocess
import time

import harness
from harness import JITSCOPE
from shares import SharesTest

SPIN = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"


class LaunchTest(SharesTest):
    def start(self, script, **options):
        """Returns once the script has printed its first line."""
        child = subprocess.Popen([JITSCOPE, "run", "-F1000", "sh", "-c", script], cwd=self.dir, text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.addCleanup(child.kill)
        child.stdout.readline()
        return child

    def test_input_output_and_status_are_the_programs(self):
        result = self.record("sh", "-c", f"cat; {SPIN}; exit 7", input="passed through", status=7)
        self.assertEqual(result.stdout, "passed through")
        self.assertIn("samples", result.stderr)

    def test_descriptors_signals_and_limits_are_as_given(self):
        # Only the first 32 signals: glibc keeps the next two for itself.
        script = ("ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status | cut -c17-; umask; nice; "
                  "chrt -p $$ | cut -d: -f2; grep -E 'allowed|Seccomp|Priv' /proc/self/status; "
                  "grep -v core /proc/self/limits")  # a sanitizer lowers that one in jitscope itself
        setup = "trap '' INT CHLD PIPE TSTP; ulimit -Sn 200; exec <&-; exec env --block-signal=USR1,TTOU \"$@\""
        plain = self.call("bash", "-c", setup, "-", "bash", "-c", script)
        for sampler in "perf", "timer":
            profiled = self.call("bash", "-c", setup, "-", JITSCOPE, "run", "--sampler", sampler, "bash", "-c", script)
            self.assertEqual(profiled.stdout, plain.stdout)

    def test_the_shells_last_command_is_the_program(self):
        plain, profiled = (self.call("bash", "-c", f"{prefix} printenv _; true") for prefix in ("", f"{JITSCOPE} run"))
        self.assertEqual(profiled.stdout, plain.stdout)

    def test_a_fatal_signal_is_passed_on_after_the_report(self):
        result = self.record("sh", "-c", f"{SPIN}; kill -TERM $$", status=-signal.SIGTERM)
        self.assertIn("samples", result.stderr)

    def test_a_signal_sent_to_jitscope_reaches_the_program(self):
        child = self.start("trap 'exit 3' TERM; echo ready; while :; do :; done")
        child.terminate()
        self.assertIn("recorded in", child.communicate(timeout=60)[1])
        self.assertEqual(child.returncode, 3)

    def test_ctrl_c_reaches_the_program_once_and_still_gives_a_report(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(self.dir)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            script = f"n=0; trap 'n=$((n + 1))' INT; echo ready; while [ $n = 0 ]; do :; done; {SPIN}; exit $((40 + n))"
            os.execv(JITSCOPE, [JITSCOPE, "run", "sh", "-c", script])
        shown = os.read(terminal, 100)
        os.write(terminal, b"\x03")
        while b"recorded in" not in shown:
            shown += os.read(terminal, 4096)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 41)
        os.close(terminal)

    def test_a_reader_sees_the_end_of_output_when_the_program_closes_it(self):
        child = self.start("echo ready; exec >&-; read line", stdin=subprocess.PIPE)
        self.assertEqual(os.read(child.stdout.fileno(), 1), b"")
        child.communicate("\n", timeout=60)

    @harness.counts_samples
    def test_samples_that_the_recorder_misses_are_counted(self):
        child = self.start("echo ready; read line; " + f"{harness.PROGRAMS}/churn many 4 600 >/dev/null; echo done",
                           stdin=subprocess.PIPE, env={**os.environ, "CHURN_OUT": "none"})
        child.send_signal(signal.SIGSTOP)
        print(file=child.stdin, flush=True)
        child.stdout.readline()
        time.sleep(0.05)
        child.send_signal(signal.SIGCONT)
        child.communicate(timeout=60)
        self.assert_status(child.returncode)
        lost = int(next(note for note in self.report()["notes"] if "were lost" in note).split()[0])
        self.assertAlmostEqual(self.report()["samples"], 600, delta=200)
        self.assertAlmostEqual(self.self_samples(kinds=["unsampled"])["[not sampled: recorder fell behind]"], lost,
                               delta=0.2 * lost)
        self.assertGreater(lost, 300)

    @harness.counts_samples
    def test_an_ordinary_user_can_record(self):
        shutil.copy(JITSCOPE, self.dir)
        shutil.copy(harness.PROGRAMS / "scenarios", self.dir)
        self.dir.chmod(0o777)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        self.call("./jitscope", "run", "./scenarios", "mprotect", **user)
        self.assertEqual(set(self.self_samples()), {"protected"})

    def test_a_command_that_cannot_run_changes_nothing(self):
        (self.dir / "jitscope.rec").write_text("earlier")
        self.assertIn("check its spelling and PATH", self.record("no-such-program", status=127).stderr)
        self.assertIn("executable program", self.record("./jitscope.rec", status=126).stderr)
        self.assertEqual({path.name: path.read_text() for path in self.dir.iterdir()}, {"jitscope.rec": "earlier"})

    def test_mistakes_in_the_command_line(self):
        for words, expected in [([], "name a command"), (["-F", "fast", "true"], "whole number"),
                                (["-F", "20001", "true"], "from 1 to 20000"),
                                (["--fast", "true"], "unknown option --fast"),
                                (["-o"], "a value must follow -o")]:
            self.assertIn(expected, self.call(JITSCOPE, "run", *words, status=2).stderr)

    def test_few_file_descriptors_give_a_message_or_a_recording(self):
        for limit in range(4, 28, 3):
            result = self.call("sh", "-c", f"ulimit -n {limit}; exec {JITSCOPE} run true", status=None,
                               env={"ASAN_OPTIONS": "detect_leaks=0"})  # the leak check needs descriptors too
            self.assertRegex(result.stderr, "recorded in|Too many open files", limit)
            self.assertIn(result.returncode, (0, 125), result.stderr)


if __name__ == "__main__":
    harness.main()
