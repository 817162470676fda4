"""What every script test needs: the build's paths, a scratch folder, and a way to run programs."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JITSCOPE_BUILD", ROOT / "build"))
DEPS = Path(os.environ.get("JITSCOPE_DEPS", ROOT / ".deps"))
SANITIZE = os.environ.get("JITSCOPE_SANITIZE", "")
JITSCOPE = BUILD / "jitscope"
PROGRAMS = BUILD / "tests/bin"
WORKLOADS = ROOT / "tests/workloads"


class TestCase(unittest.TestCase):
    """Each test gets an empty folder, `self.dir`, which is where its commands run."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="jitscope-test-"))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)

    def call(self, *command, status=0, env=None, **options):
        """Runs a command to its end and checks its exit status, unless `status` is None."""
        command = [str(word) for word in command]
        options.setdefault("cwd", self.dir)
        options.setdefault("timeout", 120)
        if options.setdefault("text", True):
            options.setdefault("errors", "replace")
        environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
        result = subprocess.run(command, capture_output=True, env=environment, **options)
        if status is not None:
            self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}\n{result.stderr}")
        return result

    def record(self, *command, flags=(), **options):
        """Profiles a command into the default recording in `self.dir`, with a sample for each millisecond."""
        return self.call(JITSCOPE, "run", "-F", 1000, *flags, "--", *command, **options)

    def report(self, *flags):
        return json.loads(self.call(JITSCOPE, "report", "--format", "json", *flags).stdout)

    def stacks(self, *flags):
        """The recording's stacks, as (names from the root, samples)."""
        lines = self.call(JITSCOPE, "report", "--format", "folded", *flags).stdout.splitlines()
        return [(stack.split(";"), int(count)) for stack, count in (line.rsplit(" ", 1) for line in lines)]


main = unittest.main
