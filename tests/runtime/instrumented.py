"""Instrumented programs that are linked with the runtime, and what their profiles should hold."""
import os
import subprocess
import tempfile
from pathlib import Path

import profiles
from profiles import ARCHIVE, CALL_TARGETS, SOURCES

STATUS = 7
RELOCATION = ["-mllvm", "-runtime-counter-relocation"]
BUILDS = {
    "plain": ["clang-22", "-fprofile-generate", SOURCES / "calls.c"],
    "continuous": ["clang-22", "-fprofile-generate", *RELOCATION, SOURCES / "calls.c"],
    "continuous-14": ["clang-14", "-fprofile-generate", *RELOCATION, SOURCES / "calls.c"],
    "coverage": ["clang-22", "-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc",
                 "-fprofile-continuous", SOURCES / "calls.c"],
    "temporal": ["clang-22", "-fprofile-generate", "-mllvm", "-pgo-temporal-instrumentation", SOURCES / "calls.c"],
    "allocator": ["clang-22", "-fprofile-generate", *RELOCATION, SOURCES / "allocator.c"],
    "plugin.so": ["clang-22", "-fprofile-generate", *RELOCATION, "-shared", "-fPIC", SOURCES / "plugin.c"],
}
built = tempfile.TemporaryDirectory(prefix="jitscope-test-")
os.chmod(built.name, 0o755)


def program(name):
    path = Path(built.name) / name
    if not path.exists():
        subprocess.run([*BUILDS[name], "-O1", "-D_GNU_SOURCE", ARCHIVE, "-o", path], check=True)
    return path


class FileTest(profiles.TestCase):
    def launch(self, name, pattern, *steps, status=STATUS, complaint=None, warning=None, under=(), env=None, **options):
        environment = {"LLVM_PROFILE_FILE": pattern, **(env or {})}
        result = self.call(*under, program(name), *steps, status=status, env=environment, **options)
        lines = [rf"jitscope-rt: LLVM Profile {level}: [^\n]*{text}[^\n]*\n"
                 for level, text in (("Error", complaint), ("Warning", warning)) if text]
        self.assertRegex(result.stderr, rf"\A{''.join(lines)}\Z")
        return result

    def launch_together(self, count, name, pattern, *steps):
        environment = {**os.environ, "LLVM_PROFILE_FILE": pattern}
        processes = [subprocess.Popen([program(name), *steps], cwd=self.dir, env=environment) for _ in range(count)]
        self.assertEqual([process.wait() for process in processes], [STATUS] * count)

    def assert_calls(self, profile, works):
        self.assertEqual(profile["work"].sites[CALL_TARGETS], [{"twice": 75 * works, "negate": 25 * works}])

    def assert_worked(self, profile, works):
        self.assert_calls(profile, works)
        self.assertEqual(profile["twice"].counters, [75 * works])

    def assert_plugin_worked(self, profile, works):
        self.assertEqual(profile["plugin_target"].counters, [10 * works])
        self.assertEqual(profile["plugin_work"].sites[CALL_TARGETS], [{"plugin_target": 10 * works}])

    def provide_plugin(self):
        (self.dir / "plugin.so").symlink_to(program("plugin.so"))
