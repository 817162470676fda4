"""The calls of compiler-rt's that programs make themselves, and the lines that scripts search its logs for."""
import re
import signal

import harness
from instrumented import STATUS, FileTest, program
from profiles import ARCHIVE, CALL_TARGETS, GCOV_ARCHIVE, SOURCES

COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]
# Variables, which the compiler defines; and what is for AIX, or takes a struct that is private to compiler-rt.
NOT_OURS = re.compile(r"_bias|_filename$|_raw_version|_covinit|_write_binary_ids")


class Symbols(FileTest):
    def defined_in(self, archive):
        listing = self.call("nm", "--defined-only", "--extern-only", "--format=just-symbols", archive).stdout
        return set(re.findall(r"^(?:__llvm_|__gcov_|llvm_gcda_|llvm_gcov_)\w+", listing, re.M))

    def test_every_public_call_is_there(self):
        folder = self.call("clang-22", "-print-resource-dir").stdout.strip()
        theirs = self.defined_in(f"{folder}/lib/linux/libclang_rt.profile-x86_64.a")
        self.assertGreater(len(theirs), 50)
        self.assertEqual([name for name in theirs - self.defined_in(GCOV_ARCHIVE) if not NOT_OURS.search(name)], [])

    def test_the_archive_may_come_before_any_call(self):
        self.call("clang-22", *COVERAGE, ARCHIVE, SOURCES / "own_writer.c")
        self.assertNotIn("lprofWriteData", self.call("nm", "a.out").stdout)


class OwnWriters(FileTest):
    def test_sections_are_written_as_the_runtime_would(self):
        self.call("clang-22", *COVERAGE, SOURCES / "own_writer.c", ARCHIVE)
        for way in "by-hand", "given-sections":
            with self.subTest(way):
                sent = self.call("./a.out", way, text=False, env={"LLVM_PROFILE_FILE": "run.raw"}).stdout
                (self.dir / "sent.raw").write_bytes(sent)
                self.assertEqual(self.read("sent.raw")["step"], self.read("run.raw")["step"])
                self.assertEqual(self.read("sent.raw")["step"].counters[0], 6)
                self.assertTrue(any(self.read("sent.raw")["step"].bitmap))

    def test_a_devices_profile_lies_beside_the_hosts(self):
        self.call("clang-22", "-fprofile-generate", SOURCES / "own_writer.c", ARCHIVE)
        self.call("./a.out", "device", env={"LLVM_PROFILE_FILE": "folder/run.raw"})
        self.assertEqual(self.read("folder/gpu.run.raw")["step"], self.read("folder/run.raw")["step"])

    def test_sites_may_be_added_to_a_record(self):
        self.call("clang-22", "-fprofile-instr-generate", "-mllvm", "-enable-value-profiling",
                  SOURCES / "own_writer.c", ARCHIVE)
        self.call("./a.out", "invented-sites", env={"LLVM_PROFILE_FILE": "run.raw"})
        self.assertEqual(self.read("run.raw")["step"].sites[CALL_TARGETS], [{"step": 1}, {"step": 5}])


class Merging(FileTest):
    def test_another_runs_values_are_merged_under_this_runs_addresses(self):
        self.launch("plain", "first.raw", "work", "work")
        self.assertEqual(self.launch("plain", "second.raw", "work", "merge=first.raw").stdout, "0\n")
        self.assert_worked(self.read("second.raw"), 3)

    def test_a_buffer_that_is_damaged_or_foreign_changes_nothing(self):
        self.launch("plain", "own.raw", "work")
        self.launch("continuous", "foreign.raw", "work")
        own, foreign = ((self.dir / name).read_bytes() for name in ("own.raw", "foreign.raw"))
        for contents in own[:-8], own + own[:-8], own[:100], b"", foreign:
            (self.dir / "bad.raw").write_bytes(contents)
            self.assertEqual(self.launch("plain", "run.raw", "work", "merge=bad.raw").stdout, "1\n")
            self.assert_worked(self.read("run.raw"), 1)


class Switches(FileTest):
    def test_continuous_mode_may_be_enabled_by_a_call(self):
        self.launch("continuous", "unused.raw", "work", "enable-continuous", "name=run.raw", "work", "kill",
                    status=-signal.SIGKILL)
        self.assert_worked(self.read_with_jitscope("run.raw"), 2)
        self.launch("continuous", "unused.raw", "enable-continuous", "disable-continuous", "name=lost.raw", "work",
                    "kill", status=-signal.SIGKILL)
        self.assertFalse((self.dir / "lost.raw").exists())

    def test_continuous_mode_refuses_a_file_object_without_merging(self):
        self.launch("coverage", "%crun.raw", "plain-object=object.raw", "work",
                    warning=r"set_file_object\(fd=3\) not supported in continuous sync mode")
        self.assertEqual(self.read("run.raw")["twice"].counters, [75])

    def test_the_folder_is_there_from_the_start(self):
        self.launch("plain", "new/folder/%m.raw", "kill", status=-signal.SIGKILL)
        self.assertTrue((self.dir / "new/folder").is_dir())


class Messages(FileTest):
    def stderr_of(self, pattern, *steps, **variables):
        environment = {"LLVM_PROFILE_FILE": pattern, **variables}
        return self.call(program("plain"), *steps, status=STATUS, env=environment).stderr

    def test_an_exit_after_a_dump_says_that_it_writes_nothing(self):
        self.assertEqual(self.stderr_of("run.raw", "work", "dump", "work"),
                         "LLVM Profile Note: Profile data not written to file: already written.\n")
        self.assert_worked(self.read("run.raw"), 1)

    def test_verbose_notes(self):
        self.launch("plain", "%m.raw", "work")
        notes = self.stderr_of("%m.raw", "work", LLVM_PROFILE_VERBOSE=1, LLVM_PROFILE_NO_MMAP=1)
        self.assertRegex(notes, r'Note: Set profile file path to "%m.raw".\n.*Note: could not use mmap')
        self.assert_worked(self.read(*self.files("*")), 2)

    def test_an_unknown_version_and_a_missing_build_id(self):
        (self.dir / "version.c").write_text("unsigned long __llvm_profile_raw_version = 99;")
        for words, phrase in ((["version.c"], "Error: Runtime and instrumentation version mismatch"),
                              (["-Wl,--build-id=none"], "Warning: Unable to get binary ID for filename pattern %b")):
            self.call("clang-22", "-fprofile-instr-generate", SOURCES / "empty.c", *words, ARCHIVE)
            self.assertIn(phrase, self.call("./a.out", env={"LLVM_PROFILE_FILE": "%b.raw"}).stderr)


if __name__ == "__main__":
    harness.main()
