"""`run` gives the program's exit status, whatever becomes of its own work."""
import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import harness
from harness import JITSCOPE

STATUS = 7
WRITING_TO_STDERR = "1 0x2 "


class TestCase(harness.TestCase):
    def start(self, script=f"exit {STATUS}", flags=()):
        """Starts a program that waits for its input to end before it runs the script."""
        self.run_command = self.enterContext(subprocess.Popen(
            [JITSCOPE, "run", *flags, "--", "sh", "-c", f"echo started; read line; {script}"], cwd=self.dir, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
            env={**os.environ, "BROWSER": "true"}))
        self.addCleanup(self.run_command.kill)
        self.assertEqual(self.run_command.stdout.readline(), "started\n")

    def finish(self, status=STATUS):
        messages = self.run_command.stderr.read().replace("\0", "")
        self.assert_status(self.run_command.wait(), status, messages)
        return messages

    def wait_for(self, find):
        for _ in range(6000):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if found := find():
                    return found
            time.sleep(0.01)
        self.fail("it never happened")


class SummaryTest(TestCase):
    def hold_summary(self):
        """Lets the program end, with stderr so full that the summary has to wait. Returns the summary's process."""
        pipe = os.open(f"/proc/self/fd/{self.run_command.stderr.fileno()}", os.O_WRONLY | os.O_NONBLOCK)
        self.wait_for(lambda: Path(f"/proc/{self.run_command.pid}/fd/1").resolve() == Path(os.devnull))
        with contextlib.suppress(BlockingIOError):
            while os.write(pipe, b"\0"):
                continue
        os.close(pipe)
        self.run_command.stdin.close()
        children = Path(f"/proc/{self.run_command.pid}/task/{self.run_command.pid}/children")
        [child] = self.wait_for(lambda: [int(child) for child in children.read_text().split()
                                         if Path(f"/proc/{child}/syscall").read_text().startswith(WRITING_TO_STDERR)])
        return child

    def test_a_summary_that_crashes_or_is_killed(self):
        for number in signal.SIGSEGV, signal.SIGKILL:
            self.start(flags=["-o", f"{number.name}.rec"])
            os.kill(self.hold_summary(), number)
            self.assertIn(f"the summary failed ({signal.strsignal(number)}), but the recording is in {number.name}.rec",
                          self.finish())
            self.report(f"{number.name}.rec")

    def test_a_summary_that_runs_out_of_memory(self):
        self.start(flags=["--open"])
        resource.prlimit(self.hold_summary(), resource.RLIMIT_AS, (0, 0))
        self.assertRegex(self.finish(), r"memory(.|\n)*the recording is in jitscope.rec")

    def test_the_programs_signal_is_passed_on_too(self):
        self.start("kill -TERM $$")
        os.kill(self.hold_summary(), signal.SIGKILL)
        self.finish(-signal.SIGTERM)

    def test_a_late_ctrl_c_costs_nothing(self):
        self.start()
        self.hold_summary()
        os.killpg(self.run_command.pid, signal.SIGINT)
        self.assertIn("`jitscope report` shows more", self.finish())

    def test_nobody_reads_the_summary(self):
        self.start()
        self.run_command.stderr.close()
        self.run_command.stdin.close()
        self.assert_status(self.run_command.wait(), STATUS)
        self.report()


class RecorderTest(TestCase):
    def exhaust(self, sampler, then):
        """Leaves the recorder enough memory for a fresh start, but less than it has, and gives it code to record."""
        self.start(f"{harness.PROGRAMS}/oversize bytes {8 << 20}; {then}", ["--sampler", sampler])
        resource.prlimit(self.run_command.pid, resource.RLIMIT_DATA, (2 << 20, 2 << 20))
        print(file=self.run_command.stdin, flush=True)
        self.wait_for(lambda: "--await" in Path(f"/proc/{self.run_command.pid}/cmdline").read_text())

    def test_the_program_outlives_a_recorder_that_runs_out_of_memory(self):
        for sampler in "auto", "timer":
            self.exhaust(sampler, f"read line; exit {STATUS}")
            self.run_command.stdin.close()
            self.assertIn("the recording ends here", self.finish())

    def test_signals_are_still_passed_on(self):
        self.exhaust("auto", "read line")
        self.run_command.terminate()
        self.finish(-signal.SIGTERM)


if __name__ == "__main__":
    harness.main()
