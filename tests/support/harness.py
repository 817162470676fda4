"""What every script test needs: the build's paths, a scratch folder, and a way to run programs."""
import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JITSCOPE_BUILD", ROOT / "build"))
DEPS = Path(os.environ.get("JITSCOPE_DEPS", ROOT / ".deps"))
SANITIZE = os.environ.get("JITSCOPE_SANITIZE", "")
JITSCOPE = BUILD / "jitscope"
PROGRAMS = BUILD / "tests/bin"
WORKLOADS = ROOT / "tests/workloads"
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer:|:\d+: runtime error: ")


class ProgramFailure(AssertionError):
    """A wrong exit status or a sanitizer's report, which chance never excuses."""


def counts_samples(test):
    """Gives a test method one more try after a failed assertion, since samples fall by chance.

    A ProgramFailure gets none, so check exit statuses with `call` or `assert_status`.
    """
    @functools.wraps(test)
    def with_second_try(self):
        try:
            # A real subtest would put its failure on record at once.
            with mock.patch.object(self, "subTest", lambda *_, **__: contextlib.nullcontext()):
                return test(self)
        except ProgramFailure:
            raise
        except AssertionError as failure:
            print(f"\nSecond try of {test.__qualname__} in {Path(sys.argv[0]).name}: {failure}", file=sys.stderr)
        self.doCleanups()
        self.setUp()
        return test(self)
    return with_second_try


class TestCase(unittest.TestCase):
    """Each test gets an empty folder, `self.dir`, which is where its commands run."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="jitscope-test-"))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        if SANITIZE:
            self.collect_sanitizer_reports()

    def collect_sanitizer_reports(self):
        """In files, because no test sees the status or the output of every process that it causes to run."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jitscope-sanitizer-")))
        folder.chmod(0o777)
        options = {name: f"{os.environ.get(name, '')}:log_path={folder}/report"
                   for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")}
        self.enterContext(mock.patch.dict(os.environ, options))
        self.addCleanup(lambda: self.assert_no_sanitizer_report(
            "".join(log.read_text(errors="replace") for log in folder.iterdir())))

    def assert_no_sanitizer_report(self, output):
        if SANITIZER_REPORT.search(output):
            raise ProgramFailure(output)

    def assert_status(self, status, expected=0, output=""):
        if status != expected:
            raise ProgramFailure(f"exit status {status}, expected {expected}\n{output}")

    def call(self, *command, status=0, env=None, **options):
        """Runs a command to its end and checks its exit status, unless `status` is None."""
        command = [str(word) for word in command]
        options.setdefault("cwd", self.dir)
        options.setdefault("timeout", 120)
        if options.setdefault("text", True):
            options.setdefault("errors", "replace")
        environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
        result = subprocess.run(command, capture_output=True, env=environment, **options)
        self.assert_no_sanitizer_report(f"{command}\n{result.stderr}")
        if status is not None:
            self.assert_status(result.returncode, status, f"{command}\n{result.stdout}\n{result.stderr}")
        return result

    def record(self, *command, flags=(), **options):
        """Profiles a command into the default recording in `self.dir`, with a sample for each millisecond."""
        options["env"] = {"JITDUMPDIR": self.dir, **(options.get("env") or {})}  # lli writes a dump unasked
        return self.call(JITSCOPE, "run", "-F", 1000, *flags, "--", *command, **options)

    def report(self, *flags):
        return json.loads(self.call(JITSCOPE, "report", "--format", "json", *flags).stdout)

    def stacks(self, *flags):
        """The recording's stacks, as (names from the root, samples)."""
        lines = self.call(JITSCOPE, "report", "--format", "folded", *flags).stdout.splitlines()
        return [(stack.split(";"), int(count)) for stack, count in (line.rsplit(" ", 1) for line in lines)]


main = unittest.main
