"""Signals and job control work as they do without jitscope, under both samplers."""
import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import harness
from harness import JITSCOPE

# Takes its signals as soon as they come, so that a second one does not merge with the first. SIGUSR2 ends it.
COUNTER = """
import os, signal, sys
wanted = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGRTMIN}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
signal.alarm(60)
if "alone" in sys.argv:
    os.setpgid(0, 0)
os.write(1, b"pid %d\\n" % os.getpid())
while (number := signal.sigwaitinfo(wanted).si_signo) != signal.SIGUSR2:
    os.write(1, b"got %d\\n" % number)
print("end", flush=True)
"""
PATIENCE = 30


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0].upper()


class Terminal:
    def __init__(self, folder, *command):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            for number in signal.SIGINT, signal.SIGHUP, signal.SIGTSTP:
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(command[0], command, {**os.environ, "PS1": "ready$ ", "HISTFILE": "", "HOME": str(folder)})
        self.unread = ""

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread, re.DOTALL)):
            if not select.select([self.fd], [], [], PATIENCE)[0]:
                raise AssertionError(f"no {pattern!r} in {self.unread!r}")
            self.unread += os.read(self.fd, 4096).decode(errors="replace")
        self.unread = self.unread[match.end():]
        return match

    def type(self, keys, answer):
        os.write(self.fd, keys.encode())
        return self.expect(answer)

    def hang_up(self):
        os.close(self.fd)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class PerfSignalsTest(harness.TestCase):
    sampler = "perf"

    def setUp(self):
        super().setUp()
        (self.dir / "counter.py").write_text(COUNTER)
        self.run_words = [str(JITSCOPE), "run", "-q", "--sampler", self.sampler, "--"]

    def start_counter(self, *words, wrapper=()):
        child = subprocess.Popen([*wrapper, *self.run_words, "python3", "counter.py", *words], cwd=self.dir, text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)
        self.addCleanup(child.kill)
        return child, int(child.stdout.readline().split()[1])

    def assert_no_more(self, child, pid=None):
        """Signals are passed on in their order, so a second copy would come before this one."""
        os.kill(pid or child.pid, signal.SIGUSR2)
        self.assertEqual(child.stdout.readline(), "end\n")
        child.communicate(timeout=PATIENCE)

    def wait_for_state(self, pid, states):
        deadline = time.monotonic() + PATIENCE
        while state_of(pid) not in states:
            self.assertLess(time.monotonic(), deadline, f"process {pid} is in state {state_of(pid)}")
            time.sleep(0.01)

    def shell(self, command, answer):
        terminal = Terminal(self.dir, "bash", "--norc", "--noediting", "-i")
        self.addCleanup(terminal.hang_up)
        terminal.expect(r"ready\$ ")
        return terminal, terminal.type(f"{' '.join(self.run_words)} {command}\n", answer)

    def test_each_signal_arrives_once_whether_for_the_group_or_for_jitscope(self):
        for words in [], ["alone"]:
            child, _ = self.start_counter(*words)
            for send in os.killpg, os.kill, os.killpg, os.killpg:
                # Two of a kind merge while they wait. A real-time one does not, and is taken after all others.
                for number in signal.SIGRTMIN, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1:
                    send(child.pid, number)
                    self.assertEqual(child.stdout.readline(), f"got {number:d}\n")
            self.assert_no_more(child)

    @harness.counts_samples
    def test_timeout_signals_its_child_and_then_its_group(self):
        child, pid = self.start_counter(wrapper=["timeout", "100"])
        recorder = int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])
        child.send_signal(signal.SIGALRM)
        self.assertEqual(child.stdout.readline(), "got 15\n")
        self.assert_no_more(child, recorder)
        self.assert_status(child.returncode, 124)

    def test_jitscope_is_stopped_just_while_the_program_is(self):
        child, pid = self.start_counter()
        for stop, resume in (((os.kill, pid), (os.kill, pid)), ((os.kill, pid), (os.kill, child.pid)),
                             ((os.killpg, child.pid), (os.kill, child.pid))):
            stop[0](stop[1], signal.SIGSTOP)
            self.assertEqual(os.WSTOPSIG(os.waitpid(child.pid, os.WUNTRACED)[1]), signal.SIGSTOP)
            self.wait_for_state(pid, "T")
            resume[0](resume[1], signal.SIGCONT)
            child.send_signal(signal.SIGUSR1)
            self.assertEqual(child.stdout.readline(), "got 10\n")
        os.kill(pid, signal.SIGSTOP)
        os.waitpid(child.pid, os.WUNTRACED)
        os.kill(pid, signal.SIGKILL)
        child.communicate(timeout=PATIENCE)
        self.assert_status(child.returncode, -signal.SIGKILL)

    def test_one_ctrl_z_stops_nodes_repl(self):
        terminal, _ = self.shell("node", r"information\..*> ")
        for _ in range(2):
            terminal.type("\x1a", r"Stopped.*ready\$ ")
            terminal.type("fg\n", r"node.*> ")
            terminal.type("6 * 7\r", r"\n\S*42.*> ")
        terminal.type("process.exit(3)\r", r"ready\$ ")
        terminal.type("echo status $?\n", "status 3")

    def test_a_job_is_interrupted_stopped_resumed_and_killed(self):
        terminal, match = self.shell("python3 counter.py", r"pid (\d+)\s")
        terminal.type("\x03", "got 2")
        terminal.type("\x1a", r"Stopped.*ready\$ ")
        self.wait_for_state(match[1], "T")
        terminal.type("bg\n", r"ready\$ ")
        terminal.type("kill %1\n", "got 15")
        rest = terminal.type("kill -USR2 $!; wait $!; echo status $?\n", r"(.*)status 0")[1]
        self.assertNotIn("got", rest)

    def test_a_program_that_handles_ctrl_z_keeps_the_terminal(self):
        terminal, _ = self.shell("""sh -c 'trap "" TSTP; echo $((6 * 7)); read x; echo "<$x>"'""", "\n42")
        terminal.type("\x1a", r"\^Z")
        self.assertNotIn("Stopped", terminal.type("mine\n", r"(.*)<mine>.*ready\$ ")[1])

    def test_a_program_in_a_group_of_its_own_has_the_terminal(self):
        terminal, _ = self.shell("""timeout 100 sh -c 'while read x; do echo "<$x>" $$; done'""", "\n")
        reader = terminal.type("one\n", r"<one> (\d+)\s")[1]
        terminal.type("\x1a", r"Stopped.*ready\$ ")
        self.wait_for_state(reader, "T")
        terminal.type("fg\n", "done")
        terminal.type("two\n", "<two>")
        terminal.type("\x03", r"ready\$ ")

    def test_a_hang_up_reaches_the_program(self):
        script = "trap 'exit 9' HUP; echo ready; while :; do sleep 0.02; done"
        terminal = Terminal(self.dir, *self.run_words, "sh", "-c", script)
        terminal.expect("ready")
        self.assert_status(terminal.hang_up(), 9)


class TimerSignalsTest(PerfSignalsTest):
    sampler = "timer"


if __name__ == "__main__":
    harness.main()
