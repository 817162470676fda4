"""What the tests of a release share: an installed tree, an ordinary user, and the main job."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

NOBODY = 65534
SYSTEM_PATH = "/usr/bin:/bin"
# A user's build inherits nothing from the one that runs the tests.
BUILD_DEFAULTS = {"MAKEFLAGS": "", "CMAKE_GENERATOR": "Unix Makefiles"}
OUTSIDE = harness.ROOT / "tests/release/outside"


def install_and_move():
    """Returns the prefix of an installed tree that is no longer where it was installed."""
    folder = Path(tempfile.mkdtemp(prefix="jitscope-installed-"))
    unittest.addModuleCleanup(shutil.rmtree, folder)
    folder.chmod(0o755)
    subprocess.run(["cmake", "--install", harness.BUILD, "--prefix", folder / "first"], check=True, capture_output=True)
    return (folder / "first").rename(folder / "moved")


def environment_for(prefix):
    libraries = next(prefix.rglob("libjitscope.so")).parent
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": libraries / "pkgconfig",
            "LD_LIBRARY_PATH": libraries}


class ReleaseTest(harness.TestCase):
    def as_ordinary_user(self, *command, env=None, **options):
        self.dir.chmod(0o777)
        if os.geteuid() == 0:
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        env = {"HOME": self.dir, "PATH": SYSTEM_PATH, **BUILD_DEFAULTS, **(env or {})}
        return self.call(*command, env=env, **options)

    def without_the_checkout(self, *command):
        """Runs a command to which the sources and the build are empty folders."""
        hide = "".join(f"mount -t tmpfs gone '{folder}' && " for folder in (harness.BUILD, harness.ROOT))
        return self.call("unshare", "--map-root-user", "--mount", "sh", "-c", hide + 'exec "$@"', "-", *command)

    def check_main_job(self, jitscope, call):
        shutil.copy(harness.WORKLOADS / "three_loops.js", self.dir)
        self.assertRegex(call(jitscope, "run", "--", shutil.which("node"), "three_loops.js", 60).stderr, r"jit +work ")
        shutil.copy(harness.ROOT / "tests/release/samples/App.java", self.dir)
        self.call("javac", "App.java")
        call(jitscope, "run", "--", shutil.which("java"), "App")
        self.assertRegex(call(jitscope, "report", "--by", "line").stdout, r"App\.stir.*App\.java:\d")
