"""Where perf_event_open is refused, the reports are the same and the program notices nothing."""
import itertools
import os
import shutil
import signal
import time
import unittest

import harness
from accounting import AS_USER, IS_ROOT
from harness import JITSCOPE
from sampling import CHURN, CROWD, SCENARIOS, WITHOUT_PERF, SamplingTest, status_of, truth_of

UNDISTURBED = harness.PROGRAMS / "undisturbed"
RESTLESS = harness.PROGRAMS / "restless"


class TimerTest(SamplingTest):
    def record(self, *command, flags=("-F", 1000), **options):
        return self.call(*WITHOUT_PERF, JITSCOPE, "run", *flags, "--", *command, **options)

    def start_recording(self, *command, **options):
        return self.start(JITSCOPE, "run", "--sampler", "timer", "--", *command, **options)

    @harness.counts_samples
    def test_the_demo_says_in_one_line_which_sampler_it_uses(self):
        said = self.record(harness.BUILD / "minijit", flags=()).stderr
        self.assertEqual([line for line in said.splitlines() if "timer sampler" in line],
                         ["jitscope: perf_event_open was refused (Operation not permitted), "
                          "so the timer sampler is used"])
        self.assertEqual(self.report()["sampler"], "timer")
        self.assertIn("fib_left", said)
        stacks = self.stacks()
        whole = sum(count for stack, count in stacks if stack[0] == "_start" and "apply" in stack)
        self.assertGreater(whole, 0.95 * sum(count for _, count in stacks))

    def test_a_chosen_sampler_is_not_replaced(self):
        said = self.record("true", flags=("--sampler", "perf"), status=125).stderr
        self.assertIn("perf_event_paranoid", said)
        self.assertNotIn("refused", self.record("true", flags=("--sampler", "timer")).stderr)
        self.assertIn("auto, perf or timer", self.record("true", flags=("--sampler", "x"), status=2).stderr)

    def test_with_ptrace_refused_too_both_remedies_are_given_and_nothing_runs(self):
        said = self.call(WITHOUT_PERF[0], "both", JITSCOPE, "run", "touch", "ran", status=125,
                         env={"LSAN_OPTIONS": "detect_leaks=0"}).stderr
        self.assertRegex(said, "(?s)perf_event_paranoid.*SYS_PTRACE")
        self.assertEqual(os.listdir(self.dir), [])

    @harness.counts_samples
    def test_shares_of_a_reused_address(self):
        printed = self.record(CHURN, "reuse", 4, 500, env={"CHURN_OUT": "dump"}).stdout
        self.assert_shares(self.self_samples(), truth_of(printed), points=5)

    @harness.counts_samples
    def test_a_forked_child_has_its_parents_code(self):
        self.record(SCENARIOS, "fork-dump")
        self.assert_shares(self.self_samples(), {"inherited": 1, "in_child": 1, "in_parent": 1}, points=9)

    @harness.counts_samples
    def test_threads_of_a_static_binary(self):
        self.record(f"{CROWD}-static", "threads", 3, 80)
        self.assert_shares(self.self_samples(), {f"thread_{i}": 1 for i in range(3)}, points=5)
        self.assertTrue(all("start_thread" in stack for stack, _ in self.stacks() if "thread_0" in stack))

    @harness.counts_samples
    def test_system_calls_give_what_they_would_have(self):
        for case, flags in itertools.product(("transfers", "waits", "brief-waits"), ((), ("--wall",))):
            with self.subTest(case, flags=flags):
                self.record(UNDISTURBED, case, flags=("-F", 20000, *flags))
                self.assertTrue(any("be_sampled" in stack for stack, _ in self.stacks()))

    def test_exit_status_and_signals(self):
        self.record("sh", "-c", "exit 7", status=7)
        self.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
        self.assertEqual(self.record("sh", "-c", "trap 'echo got' USR1; kill -USR1 $$").stdout, "got\n")
        self.record("./absent", status=127)

    @harness.counts_samples
    def test_an_exec_by_a_later_thread(self):
        script = "import os, threading;"
        script += f"threading.Thread(target=os.execl, args=[*['{CROWD}'] * 2, *'child 0 60'.split()])"
        self.record("python3", "-S", "-c", script + ".start()")
        self.assertAlmostEqual(self.self_samples()["child_0"], 60, delta=10)
        self.assertEqual(self.self_samples(kinds=("unnamed", "ambiguous")), {})

    @unittest.skipUnless(IS_ROOT, "needs to be root")
    def test_a_set_id_program_has_its_privileges(self):
        if os.statvfs(self.dir).f_flag & os.ST_NOSUID or status_of(os.getpid(), "NoNewPrivs") != "0":
            self.skipTest("set-ID bits have no effect here")
        self.dir.chmod(0o777)
        for name, source in (("id", shutil.which("id")), ("restless", RESTLESS)):
            shutil.copy(source, self.dir / name)
            os.chown(self.dir / name, 65533, 65533)
            (self.dir / name).chmod(0o6755)
        shutil.copy(JITSCOPE, self.dir)  # an ordinary user may be unable to reach the build
        script = "./id -u; ./id -g; ./restless threads 200 >/dev/null"
        printed = self.call(*AS_USER, "./jitscope", "run", "--sampler", "timer", "sh", "-c", script).stdout
        self.assertEqual(printed.split(), ["65533"] * 2)
        report = self.report()
        self.assertEqual(report["rows"][0]["name"], "[not sampled: set-ID program]")
        self.assertGreater(report["rows"][0]["self"], 0.9 * report["samples"])

    def test_job_control(self):
        recorder = self.start_recording("sh", "-c", "echo $$; kill -STOP $$; echo resumed")
        pid = int(recorder.stdout.readline())
        self.wait_until(lambda: status_of(pid, "State") in "tT")
        time.sleep(0.1)
        self.assertIn(status_of(pid, "State"), "tT")
        os.kill(pid, signal.SIGCONT)
        self.assertEqual((recorder.stdout.read(), recorder.wait()), ("resumed\n", 0))

    def test_the_program_outlives_a_stopped_and_then_killed_recorder(self):
        recorder = self.start_recording("sh", "-c", "echo $$; read a; /bin/echo forked; read a; echo alive")
        pid = int(recorder.stdout.readline())
        recorder.send_signal(signal.SIGSTOP)
        print(file=recorder.stdin, flush=True)
        self.assertEqual(recorder.stdout.readline(), "forked\n")
        recorder.kill()
        self.wait_until(lambda: status_of(pid, "TracerPid") == "0")
        self.assertEqual(recorder.communicate("\n")[0], "alive\n")

    def test_a_write_under_repair_is_finished_after_the_recorder_is_killed(self):
        recorder = self.start_recording("sh", "-c", f"echo $$ >&2; exec {UNDISTURBED} long-write")
        pid = int(recorder.stderr.readline())
        first = recorder.stdout.read(1)
        os.kill(pid, signal.SIGWINCH)
        time.sleep(0.05)
        recorder.kill()
        self.assertEqual((len(first + recorder.stdout.read()), recorder.stderr.read()), (4 << 20, "whole\n"))


if __name__ == "__main__":
    harness.main()
