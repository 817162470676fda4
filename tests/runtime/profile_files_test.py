"""Where an instrumented program's profile goes: patterns, merging, libraries, continuous mode and failures."""
import signal
import socket
from pathlib import Path

import harness
import profiles
from instrumented import STATUS, FileTest, program
from profiles import ARCHIVE, CALL_TARGETS, SOURCES


class Names(FileTest):
    def test_patterns(self):
        result = self.launch("plain", "%t/new/%h-%p-100%x.raw", "work", "print-name", env={"TMPDIR": self.dir})
        [path] = self.files("new/*")
        self.assertRegex(path.name, rf"\A{socket.gethostname()}-\d+-100%x\.raw\Z")
        self.assertEqual([Path(word) for word in result.stdout.split()], [path.parent, path])
        self.assert_worked(self.read(path), 1)

    def test_a_pattern_that_cannot_be_filled_in_gives_the_default_name(self):
        self.launch("plain", "%t/run.raw", "work", env={"TMPDIR": ""}, warning="TMPDIR")
        self.assert_worked(self.read("default.profraw"), 1)
        self.launch("coverage", "%c%t/run.raw", "work", "work", "kill", status=-signal.SIGKILL,
                    under=["env", "-u", "TMPDIR"], warning="TMPDIR")
        self.assertEqual(self.read("default.profraw")["twice"].counters, [150])

    def test_the_environment_may_be_cleared(self):
        self.launch("plain", "%t/run.raw", "clearenv", "work", env={"TMPDIR": self.dir / "tmp"})
        self.assert_worked(self.read("tmp/run.raw"), 1)

    def test_a_constructor_may_choose_the_name(self):
        for _ in range(2):
            self.launch("plain", "outer.raw", "work", env={"NAME_FROM_CONSTRUCTOR": "inner.raw"})
        self.assert_worked(self.read(*self.files("*")), 1)

    def test_the_compilers_name_is_used_without_the_variable(self):
        self.launch("plain", "", "work")
        self.assert_worked(self.read(*self.files("default_*_0.profraw")), 1)

    def test_the_programs_name_comes_first(self):
        self.launch("plain", "outer.raw", "name=inner.raw", "work")
        self.assertEqual([path.name for path in self.files("*")], ["inner.raw"])

    def test_a_new_run_replaces_the_file(self):
        self.launch("plain", "run.raw", "work", "work")
        self.launch("plain", "run.raw", "work")
        self.assert_worked(self.read("run.raw"), 1)

    def test_a_forked_child_has_its_own_process_id(self):
        self.launch("plain", "%p.raw", "fork", "work", "wait")
        self.assertEqual(len(self.files("*.raw")), 2)
        self.assert_worked(self.read(*self.files("*.raw")), 2)

    def test_file_objects(self):
        (self.dir / "object.raw").touch()
        for _ in range(3):
            self.launch("plain", "unused.raw", "object=object.raw", "work")
        self.assert_worked(self.read(*self.files("*")), 3)

    def test_buffers(self):
        self.launch("plain", "run.raw", "work", "buffer")
        self.assertEqual(self.read("run.raw")["twice"].counters, [150])


class Counting(FileTest):
    def test_threads_lose_no_values(self):
        for name, pattern in (("plain", "run.raw"), ("continuous", "%crun.raw")):
            self.launch(name, pattern, "threads", "threads")
            self.assert_calls(self.read("run.raw"), 2 * 4 * 2000)

    def test_an_instrumented_malloc(self):
        for pattern in ("run.raw", "%crun.raw"):
            calls = int(self.launch("allocator", pattern, status=0).stdout)
            self.assertEqual(self.read("run.raw")["malloc"].sites[CALL_TARGETS][0]["take_own"], calls)

    def test_a_library_is_counted_each_time_it_is_loaded(self):
        self.provide_plugin()
        for pattern, files in (("one.raw", "one.raw"), ("%ctwo.raw", "two.raw"), ("%m.a", "*.a"), ("%c%m.b", "*.b")):
            with self.subTest(pattern):
                self.launch("continuous", pattern, "work", "plugin", "plugin", "work")
                profile = self.read(*self.files(files))
                self.assert_worked(profile, 2)
                self.assert_plugin_worked(profile, 2)

    def test_a_linked_library_may_have_another_runtime_or_kind(self):
        for archives, flags in (([], []), ([ARCHIVE], []), ([ARCHIVE], ["-fcoverage-mapping", "-fcoverage-mcdc"])):
            clang = ["clang-19", "-fprofile-instr-generate", "-D_GNU_SOURCE"]
            self.call(*clang, *flags, "-shared", "-fPIC", SOURCES / "plugin.c", *archives, "-o", "plugin.so")
            self.call(*clang, SOURCES / "calls.c", "-Wl,--no-as-needed", "./plugin.so", ARCHIVE)
            self.call("./a.out", "work", "plugin", status=STATUS, env={"LLVM_PROFILE_FILE": "run.raw"})
            profile = self.read("run.raw", release=19)
            self.assertEqual((profile["twice"].counters, profile["plugin_target"].counters), ([75], [10]))


class Merging(FileTest):
    def test_concurrent_writers_keep_call_targets(self):
        for name, pattern in (("plain", "plain/%m.raw"), ("continuous", "continuous/%c%m.raw")):
            with self.subTest(name):
                self.launch_together(24, name, pattern, "work")
                [pool] = self.files(f"{name}/*")
                self.assert_worked(self.read(pool), 24)

    def test_a_pool_has_at_most_its_size(self):
        self.launch_together(12, "plain", "%3m.raw", "work")
        self.assertLessEqual({path.stem[-2:] for path in self.files("*")}, {"_0", "_1", "_2"})
        self.assert_worked(self.read(*self.files("*")), 12)

    def test_each_run_keeps_its_trace(self):
        self.launch_together(2, "temporal", "%m.raw", "work")
        profile = self.read(*self.files("*"))
        self.assert_worked(profile, 2)
        self.assertEqual([trace[-2:] for trace in profile.traces], [["twice", "negate"]] * 2)


class Continuous(FileTest):
    def test_counters_and_values_survive_any_death(self):
        self.provide_plugin()
        for how, status in (("kill", -signal.SIGKILL), ("abort", -signal.SIGABRT), ("_exit", STATUS)):
            with self.subTest(how):
                self.launch("continuous", "%crun.raw", "plugin", "closefrom", "chdir=/", "work", how, status=status)
                profile = self.read_with_jitscope("run.raw")
                self.assert_worked(profile, 1)
                self.assert_plugin_worked(profile, 1)

    def test_a_clean_exit_leaves_a_standard_file(self):
        self.launch("continuous-14", "%crun.raw", "work", "reset", "work", "dump", "work")
        self.assert_worked(self.read("run.raw", release=14), 2)

    def test_a_child_that_outlives_its_parent_finishes_the_file(self):
        self.launch("continuous", "%crun.raw", "work", "daemon", "work")
        self.assert_worked(self.read("run.raw"), 2)

    def test_parent_and_child_lose_no_values(self):
        self.launch("continuous", "%crun.raw", "work", "fork", "threads", "work", "wait")
        self.assert_calls(self.read("run.raw"), 1 + 2 * (4 * 2000 + 1))

    def test_the_program_may_start_it_late(self):
        self.launch("continuous", "unused.raw", "work", "name=%crun.raw", "work", "kill", status=-signal.SIGKILL)
        self.assert_worked(self.read_with_jitscope("run.raw"), 2)

    def test_a_killed_run_stays_beside_the_pool(self):
        self.launch("continuous", "%c%m.raw", "work", "chdir=/")
        self.launch("continuous", "%c%m.raw", "work", "kill", status=-signal.SIGKILL)
        self.launch("continuous", "%c%m.raw", "work")
        self.assertEqual(len(self.files("*")), 2)
        self.assert_worked(self.read_with_jitscope(*self.files("*")), 3)

    def kill_at(self, system_calls, occurrence=1):
        """Runs the program, and kills it just before one of its system calls."""
        injection = f"--inject={system_calls}:error=EIO:signal=KILL:when={occurrence}"
        self.call("strace", "-o", "/dev/null", injection, program("continuous"), "work",
                  env={"LLVM_PROFILE_FILE": "%c%m.raw"}, status=-signal.SIGKILL)

    def test_a_run_killed_while_making_its_file_spoils_nothing(self):
        self.launch("continuous", "%c%m.raw", "work")
        for write in range(1, 7):
            self.kill_at("pwrite64", write)
        self.assert_calls(self.read_with_jitscope(*self.files("*")), 1)

    def test_a_run_killed_after_merging_is_not_counted_twice(self):
        self.kill_at("unlink,unlinkat")
        self.assertEqual(len(self.files("*")), 2)
        self.assert_worked(self.read_with_jitscope(*self.files("*")), 1)

    def test_without_value_sites_the_file_is_always_standard(self):
        for pattern, folder, works in (("%cone/run.raw", "one", 1), ("%cpool/%m.raw", "pool", 2)):
            for _ in range(2):
                self.launch("coverage", pattern, "work", "kill", status=-signal.SIGKILL)
            [path] = self.files(f"{folder}/*")
            profile = self.read(path)
            self.assertEqual(profile["twice"].counters, [75 * works])
            self.assertTrue(any(profile["work"].bitmap))

    def test_counting_moves_to_a_file_object(self):
        (self.dir / "object.raw").touch()
        steps = ["work", "object=object.raw", "work", "kill"]
        self.launch("coverage", "%crun.raw", *steps, status=-signal.SIGKILL)
        self.assertEqual([self.read(path)["twice"].counters for path in ("run.raw", "object.raw")], [[75], [75]])
        self.launch("coverage", "%crun.raw/x", *steps, status=-signal.SIGKILL, complaint="Not a directory")
        self.assertEqual(self.read("object.raw")["twice"].counters, [75 * 3])

    def test_code_that_was_not_built_for_it_writes_at_exit(self):
        self.launch("plain", "%crun.raw", "work", complaint="-fprofile-continuous")
        self.assert_worked(self.read("run.raw"), 1)


class Failures(FileTest):
    def test_an_unwritable_path(self):
        (self.dir / "file").touch()
        for name, pattern in (("plain", "file/x"), ("plain", "file/%m"), ("continuous", "%cfile/x")):
            result = self.launch(name, pattern, "work", "dump", "reset", complaint="file/.*Not a directory")
            self.assertEqual(result.stdout, "-1\n")

    def test_devices(self):
        self.launch("continuous", "%c/dev/null", "work")
        self.launch("plain", "/dev/full", "work", complaint="No space left")

    def test_a_full_disk_leaves_the_pool_whole(self):
        for name, pattern in (("plain", "plain/%m"), ("continuous", "%ccontinuous/%m")):
            with self.subTest(name):
                self.launch(name, pattern, "work")
                [pool] = self.files(f"{name}/*")
                before = pool.read_bytes()
                self.launch(name, pattern, "work", complaint="File too large", preexec_fn=profiles.limit_file_size(500))
                self.assertEqual({path: path.read_bytes() for path in self.files(f"{name}/*")}, {pool: before})

    def test_a_disk_that_fills_while_running_keeps_the_counters(self):
        self.launch("continuous", "%crun.raw", "work", complaint="lacks some call targets",
                    preexec_fn=profiles.limit_file_size(10000))
        self.assertEqual(self.read("run.raw")["twice"].counters, [75])

    def test_a_damaged_pool_is_left_alone(self):
        for name, pattern in (("plain", "plain/%m"), ("coverage", "%ccoverage/%m")):
            self.launch(name, pattern, "work")
            [pool] = self.files(f"{name}/*")
            damaged = pool.read_bytes()[:-24]
            pool.write_bytes(damaged)
            self.launch(name, pattern, "work", complaint="damaged")
            self.assertEqual(pool.read_bytes(), damaged)

    def test_without_memory_the_counters_are_kept(self):
        self.launch("plain", "%m.raw", "work")
        for works, steps in (2, []), (3, ["memory"]):
            self.launch("plain", "%m.raw", "no-memory", "work", *steps, complaint="lacks some call targets")
            profile = self.read(*self.files("*"))
            self.assert_calls(profile, 1)
            self.assertEqual(profile["twice"].counters, [75 * works])


if __name__ == "__main__":
    harness.main()
