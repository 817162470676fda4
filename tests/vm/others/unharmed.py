"""Checks that a runtime behaves as it does without jitscope, and that its code is named all the same."""
import os
import signal
import subprocess
import time
from pathlib import Path

import harness
from harness import JITSCOPE
from shares import SharesTest

PROGRAMS = Path(__file__).resolve().parent / "programs"
SAMPLERS = "perf", "timer"
PATIENCE = 60
STARTED = time.time()


def files_of(pid):
    """Without those that an earlier process of that number left."""
    return [path for path in (Path(f"/tmp/perf-{pid}.map"), Path(f"/tmp/jit-{pid}.dump"))
            if path.exists() and path.stat().st_mtime >= STARTED]


class UnharmedTest(SharesTest):
    def setUp(self):
        super().setUp()
        self.work = self.dir / "work"
        self.work.mkdir()
        self.environment = {"TMPDIR": str(self.work), "HOME": str(self.dir)}

    def pids(self):
        return {row["pid"] for row in self.report("--by", "thread")["rows"]}

    def remove_files_of_recorded(self):
        for pid in self.pids():
            for path in files_of(pid):
                path.unlink()

    def jit_rows(self, *flags):
        return [row for row in self.report(*flags)["rows"] if row["kind"] == "jit"]

    def assert_named(self):
        counts = self.self_samples()
        self.assertLess(counts["[unknown]"], 0.05 * sum(counts.values()), counts)

    def run_words(self, sampler="perf"):
        return [str(JITSCOPE), "run", "-q", "-F1000", "--sampler", sampler, "-o", str(self.dir / "jitscope.rec"), "--"]

    def outcome(self, *command, env=None):
        """All that a user sees of a command, but for jitscope's own notes."""
        result = self.call(*command, cwd=self.work, env={**self.environment, **(env or {})}, status=None)
        errors = [line for line in result.stderr.splitlines() if not line.startswith("jitscope: ")]
        return result.returncode, result.stdout, errors, sorted(os.listdir(self.work))

    def each_unharmed_run(self, *command):
        """Yields with a recording by each sampler."""
        expected = self.outcome(*command)
        for sampler in SAMPLERS:
            self.assertEqual(self.outcome(*self.run_words(sampler), *command), expected, sampler)
            self.assertEqual([path for pid in self.pids() for path in files_of(pid)], [])
            yield sampler

    def start(self, *command):
        """For a program that prints its pid once it is hot, and then works until its input ends."""
        child = subprocess.Popen([str(word) for word in command], cwd=self.work, text=True, stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={**os.environ, **self.environment})
        self.addCleanup(child.communicate, timeout=PATIENCE)
        self.addCleanup(child.kill)
        return child, int(child.stdout.readline())

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def assert_survives_recorder(self, *command):
        """The program is one for `start`, which prints `done` at its end."""
        child, pid = self.start(*self.run_words(), *command)
        child.send_signal(signal.SIGKILL)
        child.wait()
        opened = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()]
        self.assertEqual([path for path in opened if "/jit-" in path or "/perf-" in path], [])
        self.assertEqual(child.communicate(timeout=PATIENCE), ("done\n", ""))
        self.assertEqual(files_of(pid) + list(self.work.iterdir()), [])

    def assert_unharmed_after_run(self, *command):
        """As when a daemon starts the command, with the variables of a run that has ended."""
        given = self.call(*self.run_words(), "env", "-0", env=self.environment).stdout
        variables = dict(entry.split("=", 1) for entry in given.split("\0") if entry)
        telling = "sh", "-c", 'echo $$ >../pid; exec "$@"', "-", *command
        self.assertEqual(self.outcome(*telling), self.outcome(*telling, env=variables))
        self.assertEqual(files_of(int((self.dir / "pid").read_text())), [])

    def attach(self, pid, sampler):
        self.call(harness.JITSCOPE, "attach", "-q", "-F1000", "--sampler", sampler, "--duration", "0.6", pid)
