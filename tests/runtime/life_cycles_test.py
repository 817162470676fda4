"""A run is kept whatever its process does: fork, give up rights, use up descriptors, or lose its parent."""
import fcntl
import os
import shutil
import subprocess
import time
from pathlib import Path

import harness
from instrumented import STATUS, FileTest, program
from profiles import ARCHIVE, SOURCES

NOBODY, ANOTHER_USER = 65534, 65533
WITHOUT_LOCKS = ["strace", "-f", "-o", "/dev/null", "--trace=fcntl", "--inject=fcntl:error=ENOLCK"]
# Each program and pattern, and how many runs of two its files keep.
WAYS = [("plain", "run.raw", 1), ("plain", "%p.raw", 2), ("plain", "%m.raw", 2), ("continuous", "%crun.raw", 1),
        ("continuous", "%c%m.raw", 2), ("coverage", "%crun.raw", 1), ("coverage", "%c%m.raw", 2)]
CONTINUOUS_WAYS = [way for way in WAYS if "%c" in way[1]]


class LifeCycleTest(FileTest):
    def check(self, ways, steps, works, **options):
        """Runs the steps twice, in each way. LLVM's own tool must find `works` for each run that is kept."""
        for name, pattern, runs in ways:
            with self.subTest(name=name, pattern=pattern):
                shutil.rmtree(self.dir / "profiles", ignore_errors=True)
                for _ in range(2):
                    self.launch(name, f"profiles/{pattern}", *steps, **options)
                self.assertEqual(self.read(*self.files("profiles/*"))["twice"].counters, [75 * works * runs])


class Processes(LifeCycleTest):
    def test_a_forked_child_that_resets_takes_nothing_from_others(self):
        self.check(WAYS, ["work", "child", "reset", "work"], 2)

    def test_nor_does_its_parent(self):
        self.check(CONTINUOUS_WAYS, ["fork", "wait", "reset", "work"], 2)

    def test_a_reset_keeps_what_was_dumped(self):
        self.check(WAYS, ["work", "dump", "reset", "work"], 2)

    def test_continuous_mode_counts_the_last_destructor(self):
        self.check(CONTINUOUS_WAYS, ["work", "work-last"], 2)

    def test_one_free_descriptor(self):
        self.check(WAYS, ["one-descriptor", "work"], 1)

    def test_a_parents_death_waits_for_the_profile(self):
        path = self.dir / "run.raw"
        environment = {**os.environ, "LLVM_PROFILE_FILE": str(path), "__LLVM_PROFILE_RT_INIT_ONCE": "1"}
        with path.open("w") as held:
            fcntl.lockf(held, fcntl.LOCK_EX)
            parent = self.enterContext(subprocess.Popen(["sh", "-c", '"$@"; true', "-", program("plain"), "work",
                                                         "die-with-parent"], env=environment, stdout=subprocess.PIPE))
            deadline = time.monotonic() + 60
            while Path("/proc/locks").read_text().count(f":{path.stat().st_ino} ") < 2:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.005)
            parent.kill()
            parent.wait()
        parent.stdout.read()
        self.assert_worked(self.read(path), 1)

    def test_hundreds_of_libraries(self):
        count = 400
        for linker, name, pattern in ("bfd", "plain", "%m.raw"), ("gold", "continuous", "%crun.raw"):
            with self.subTest(linker):
                self.call("clang-22", "-fprofile-generate", "-mllvm", "-runtime-counter-relocation", "-shared", "-fPIC",
                          f"-fuse-ld={linker}", "-s", SOURCES / "plugin.c", ARCHIVE, "-o", "plugin.so")
                copies = [shutil.copy(self.dir / "plugin.so", self.dir / f"{number}.so") for number in range(count)]
                self.launch(name, f"{linker}/{pattern}", *(f"load={copy}" for copy in copies))
                self.assert_plugin_worked(self.read(*self.files(f"{linker}/*")), count)


class FileSystems(LifeCycleTest):
    def test_without_locks(self):
        steps = ["fork", "fork", "threads", "wait", "wait"]
        for name, pattern, runs in WAYS:
            with self.subTest(name=name, pattern=pattern):
                shutil.rmtree(self.dir / "profiles", ignore_errors=True)
                for _ in range(2):
                    result = self.call(*WITHOUT_LOCKS, program(name), *(["work"] if "%c" in pattern else steps),
                                       status=STATUS, env={"LLVM_PROFILE_FILE": f"profiles/{pattern}"})
                    self.assertNotIn("Error", result.stderr)
                if name == "plain":
                    self.assert_calls(self.read(*self.files("profiles/*")), 4 * 4 * 2000 * runs)
                else:
                    read = self.read if name == "coverage" else self.read_with_jitscope
                    self.assertEqual(read(*self.files("profiles/*"))["twice"].counters, [75 * runs])

    def test_a_pool_with_a_second_name_keeps_it(self):
        self.launch("plain", "%m.raw", "work")
        os.link(*self.files("*.raw"), self.dir / "second")
        self.launch("plain", "%m.raw", "work")
        self.assert_worked(self.read("second"), 2)


if os.geteuid() == 0:  # only root can become another user
    class Users(LifeCycleTest):
        def setUp(self):
            super().setUp()
            self.dir.chmod(0o755)

        def test_rights_that_are_given_up(self):
            ways = [way for way in WAYS if way[0] != "continuous" and way[1] != "%m.raw"]
            self.check(ways, ["work", f"user={NOBODY}", "work"], 2, umask=0)
            self.check(ways, ["child", "reset", f"user={NOBODY}", "work"], 1, umask=0)

        def test_a_pool_in_a_folder_that_cannot_be_written(self):
            self.launch("plain", "%m.raw", "work", umask=0)
            self.launch("plain", "%m.raw", f"user={NOBODY}", "work")
            self.assert_worked(self.read(*self.files("*")), 2)

        def test_a_live_file_that_cannot_be_replaced_keeps_the_run(self):
            self.launch("continuous", "%crun.raw", "work", f"user={NOBODY}", "work", umask=0, warning="live profile")
            self.assert_worked(self.read_with_jitscope("run.raw"), 2)

        def test_two_users_in_a_sticky_folder(self):
            self.dir.chmod(0o1777)
            for name, pattern in ("plain", "%m.a"), ("continuous", "%c%m.b"), ("coverage", "%c%m.c"):
                for user in NOBODY, ANOTHER_USER, NOBODY:
                    self.launch(name, pattern, "work", umask=0, user=user)
                [pool] = self.files("*" + pattern[-2:])
                self.assertEqual(self.read(pool)["twice"].counters, [75 * 3])

        def test_root_does_not_take_a_users_pool_over(self):
            self.dir.chmod(0o777)
            for user in NOBODY, 0, NOBODY:
                self.launch("plain", "%m.raw", "work", umask=0o022, user=user)
            self.assert_worked(self.read(*self.files("*")), 3)

        def test_a_folder_that_only_a_relative_path_reaches(self):
            self.dir.chmod(0o700)
            inner = self.dir / "inner"
            inner.mkdir()
            inner.chmod(0o777)
            for name, pattern in ("plain", "%m.a"), ("continuous", "%c%m.b"):
                for _ in range(2):
                    self.launch(name, pattern, "work", cwd=inner, under=["setpriv", f"--reuid={NOBODY}"])
                self.assert_worked(self.read(*inner.glob("*" + pattern[-2:])), 2)


if __name__ == "__main__":
    harness.main()
