"""Native code keeps its names when its file is gone, its pages are copied, or there are too many binaries."""
import os
import resource
import shutil
import subprocess

import harness

SOURCE = harness.ROOT / "tests/recorder/programs/mappings.c"
# Root may open any mapped file.
AS_USER = ("setpriv", "--bounding-set=-sys_admin,-checkpoint_restore") if os.geteuid() == 0 else ()


def with_few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96))


class MappingsTest(harness.TestCase):
    def build(self, linker="bfd"):
        flags = ("gcc", "-O1", "-g", "-D_GNU_SOURCE", f"-fuse-ld={linker}", SOURCE)
        self.call(*flags, "-o", "program")
        self.call(*flags, "-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", "library.so")

    def share(self, name, key="self"):
        report = self.report()
        self.assertGreater(report["samples"], 50)
        return sum(row[key] for row in report["rows"] if row["name"] == name) / report["samples"]

    def assert_exports_are_named(self):
        self.assertGreater(self.share("exported", "total"), 0.9)
        stack, _ = max(self.stacks(), key=lambda row: row[1])
        self.assertEqual((stack[0], stack[-3]), ("_start", "exported"))
        notes = " ".join(self.report()["notes"])
        self.assertNotIn("JIT", notes)
        # The recorder sometimes reaches the file before it is gone.
        self.assertEqual("only its exported names" in notes, stack[-1] != "hidden")

    @harness.counts_samples
    def test_a_library_that_is_gone_is_read_from_its_process(self):
        for scenario, linker in (("deleted", "bfd"), ("memfd", "lld")):
            with self.subTest(scenario=scenario):
                self.build(linker)
                self.call(*AS_USER, harness.JITSCOPE, "run", "-F", 1000, "--", "./program", scenario, "library.so",
                          input="")
                self.assert_exports_are_named()

    @harness.counts_samples
    def test_attaching_after_a_library_was_deleted(self):
        self.build()
        with subprocess.Popen([*AS_USER, "./program", "deleted", "library.so"], cwd=self.dir, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as program:
            try:
                program.stdout.readline()
                program.stdin.write(b"\n")
                self.call(*AS_USER, harness.JITSCOPE, "attach", program.pid, "-F", 1000, "--duration", 0.7)
            finally:
                program.kill()
        self.assert_exports_are_named()
        self.assertEqual(self.share("hidden"), 0)

    @harness.counts_samples
    def test_text_that_was_copied_in_place_keeps_its_names(self):
        for sampler, linker, library in (("perf", "bfd", ()), ("perf", "lld", ("./library.so",)),
                                         ("timer", "lld", ()), ("timer", "bfd", ("./library.so",))):
            with self.subTest(sampler=sampler, linker=linker):
                self.build(linker)
                self.record("./program", "copied", *library, flags=("--sampler", sampler))
                self.assertGreater(self.share("hidden"), 0.9)
                self.assertGreater(self.share("main", "total"), 0.9)

    @harness.counts_samples
    def test_other_code_in_the_place_of_a_binarys_does_not_get_its_names(self):
        self.build()
        for sampler, library in (("perf", ()), ("perf", ("./library.so",)), ("timer", ())):
            with self.subTest(sampler=sampler, library=library):
                self.record("./program", "replaced", *library, flags=("--sampler", sampler))
                # The timer sampler looks at the mappings only every few milliseconds.
                self.assertLessEqual(self.share("hidden"), 0.1 if sampler == "timer" else 0)
                self.assertGreater(self.share("[unknown]"), 0.9)

    def copies(self, name):
        self.build()
        return [shutil.copy(self.dir / name, self.dir / f"{number}-{name}") for number in range(150)]

    def assert_all_copies_are_named(self):
        modules = {row["module"] for row in self.report()["rows"] if row["name"] == "hidden"}
        self.assertGreater(len(modules), 120)
        self.assertEqual(self.share("[unknown]"), 0)

    @harness.counts_samples
    def test_more_programs_than_descriptors(self):
        self.record("sh", "-c", "for program; do $program short; done", "sh", *self.copies("program"),
                    preexec_fn=with_few_descriptors)
        self.assert_all_copies_are_named()

    @harness.counts_samples
    def test_more_libraries_at_once_than_descriptors(self):
        self.record("./program", "libraries", *self.copies("library.so"), preexec_fn=with_few_descriptors)
        self.assert_all_copies_are_named()

    def test_binaries_that_nothing_maps_are_closed(self):
        script = 'for program; do $program short; done; sleep 1.3; env true; sleep 0.1; cat /proc/$PPID/maps'
        maps = self.record("sh", "-c", script, "sh", *self.copies("program"), flags=("--sampler", "perf")).stdout
        self.assertIn("jitscope", maps)
        self.assertLess(maps.count("-program"), 75)


if __name__ == "__main__":
    harness.main()
