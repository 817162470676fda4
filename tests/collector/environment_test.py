"""What `jitscope run` adds to the environment for its collectors, and where it finds them."""
import os
import shutil
from pathlib import Path

import harness
from profiles import COLLECTORS, ProfileTest

INTEL = ["INTEL_JIT_PROFILER64", "INTEL_LIBITTNOTIFY64"]
OURS = [*INTEL, "LD_LIBRARY_PATH", "PHP_INI_SCAN_DIR", "ENABLE_GDBLISTENER"]


class EnvironmentTest(ProfileTest):
    def environment(self, *flags, program=harness.JITSCOPE, mention=harness.PROGRAMS / "opagent_client", **given):
        settings = [f"{name}={value}" for name, value in given.items()]
        command = "/bin/sh", "-c", "exec /usr/bin/env", mention
        result = self.call("env", "-i", *settings, program, "run", "-q", *flags, "--", *command)
        return dict(line.split("=", 1) for line in result.stdout.splitlines())

    def copy_build(self, name):
        folder = self.dir / name
        shutil.copytree(COLLECTORS, folder / "lib/jitscope", symlinks=True)
        for path in harness.JITSCOPE, *harness.BUILD.glob("libjitscope*.so*"):
            shutil.copy(path, folder, follow_symlinks=False)
        return folder

    def test_the_collectors_are_named(self):
        variables = self.environment()
        self.assertEqual({Path(variables[name]) for name in INTEL}, {COLLECTORS.resolve() / "libjitscope-intel.so"})
        self.assertEqual(sorted(os.listdir(variables["LD_LIBRARY_PATH"])), ["libopagent.so", "libopagent.so.1"])

    def test_the_library_path_is_only_for_a_command_that_needs_libopagent(self):
        self.assertNotIn("LD_LIBRARY_PATH", self.environment(mention="/bin/true"))

    def test_no_runtime_flags_leaves_them_all_out(self):
        self.assertEqual(set(OURS) & set(self.environment("--no-runtime-flags")), set())

    def test_the_users_choices_stand(self):
        given = {INTEL[0]: "/vtune/jit.so", INTEL[1]: "", "ENABLE_GDBLISTENER": "0"}
        variables = self.environment(LD_LIBRARY_PATH="/mine", **given)
        self.assertEqual({name: variables[name] for name in given}, given)
        self.assertRegex(variables["LD_LIBRARY_PATH"], "^/mine:[^:]+$")
        self.assertNotIn(INTEL[0], self.environment(VS_PROFILER="/vtune/old.so"))

    def test_an_empty_library_path_does_not_come_to_mean_this_folder(self):
        self.assertNotIn(":", self.environment(LD_LIBRARY_PATH="")["LD_LIBRARY_PATH"])

    @harness.counts_samples
    def test_a_moved_tree_with_a_space_in_its_path(self):
        folder = self.copy_build("a b")
        self.call(folder / "jitscope", "run", "--", harness.PROGRAMS / "opagent_client")
        self.assertIn("in_place", self.generated())

    def test_a_path_that_a_variable_cannot_hold_is_left_out(self):
        variables = self.environment(program=self.copy_build("$LIB") / "jitscope")
        self.assertEqual({*INTEL, "LD_LIBRARY_PATH"} & set(variables), set())


if __name__ == "__main__":
    harness.main()
