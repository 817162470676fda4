"""`clang --coverage`: the archive writes the same .gcda files as compiler-rt."""
import json
import re

import harness
import profiles
from profiles import ARCHIVE, GCOV_ARCHIVE, SOURCES


class Gcov(profiles.TestCase):
    def build(self, release=22, library_runtime=(GCOV_ARCHIVE,)):
        clang = [f"clang-{release}", "--coverage"]
        self.call(*clang, "-fPIC", "-c", SOURCES / "arcs.c", SOURCES / "plugin.c")
        self.call(*clang, "-shared", "plugin.o", *library_runtime, "-o", "plugin.so")
        self.call(*clang, "arcs.o", "./plugin.so", GCOV_ARCHIVE, "-o", "ours")
        self.call(*clang, "arcs.o", "./plugin.so", "-o", "theirs")
        self.assertIn(b"jitscope-rt: ", (self.dir / "ours").read_bytes())

    def calls_of(self, function, unit):
        listing = self.call("llvm-cov-22", "gcov", "--branch-probabilities", "--stdout", f"{unit}.gcda").stdout
        return int(re.search(rf"function {function} called (\d+)", listing)[1])

    def test_the_files_are_compiler_rts(self):
        for release in 14, 22:
            self.build(release)
            for steps in ["work"], ["work", "fork", "work"], ["work", "exec"], ["work", "dump", "reset", "work"]:
                with self.subTest(release=release, steps=steps):
                    files = []
                    for name in "ours", "theirs":
                        (self.dir / "arcs.gcda").unlink(missing_ok=True)
                        for _ in range(2):
                            self.assertEqual(self.call(f"./{name}", *steps).stderr, "")
                        files.append((self.dir / "arcs.gcda").read_bytes())
                    self.assertEqual(*files)
                    self.assertGreaterEqual(self.calls_of("work", "arcs"), 2)
            (self.dir / "plugin.gcda").unlink()

    def test_calls_and_forks_reach_a_library_with_either_runtime(self):
        for runtime in [GCOV_ARCHIVE], []:
            self.build(library_runtime=runtime)
            self.call("./ours", "work", "reset", "work", "fork", "work")
            self.assertEqual(self.calls_of("plugin_work", "plugin"), 3)
            (self.dir / "plugin.gcda").unlink()

    def test_a_prefix(self):
        self.build()
        strip = len(self.dir.resolve().parts) - 2
        self.call("./ours", "work", env={"GCOV_PREFIX": "moved/here", "GCOV_PREFIX_STRIP": strip})
        self.assertEqual({str(path.relative_to(self.dir)) for path in self.dir.rglob("*.gcda")},
                         {f"moved/here/{self.dir.name}/{unit}.gcda" for unit in ("arcs", "plugin")})

    def test_a_file_of_another_build_starts_anew(self):
        self.build()
        self.call("./ours", "work", "work")
        old = (self.dir / "arcs.gcda").read_bytes()
        for damaged in old[:-8], old[:8] + b"else" + old[12:]:
            (self.dir / "arcs.gcda").write_bytes(damaged)
            self.assertIn("arcs.gcda was damaged or of another build", self.call("./ours", "work").stderr)
            self.assertEqual(self.calls_of("work", "arcs"), 1)

    def test_the_plain_archive_leaves_gcov_to_compiler_rt(self):
        self.call("clang-22", "--coverage", "-fprofile-generate", "-c", SOURCES / "arcs.c", SOURCES / "plugin.c")
        self.call("clang-22", "--coverage", "-fprofile-generate", "arcs.o", "plugin.o", ARCHIVE)
        self.assertEqual(self.call("./a.out", "work", "fork", "work").stderr, "")
        self.assertEqual(self.calls_of("work", "arcs"), 3)

    def test_gccs_coverage_needs_the_plain_archive_or_its_own_library_first(self):
        self.call("gcc", "--coverage", "-c", SOURCES / "arcs.c", SOURCES / "plugin.c")
        for libraries in [ARCHIVE], ["-lgcov", GCOV_ARCHIVE]:
            (self.dir / "arcs.gcda").unlink(missing_ok=True)
            self.call("gcc", "--coverage", "arcs.o", "plugin.o", *libraries)
            self.assertEqual(self.call("./a.out", "work", "fork", "work").stderr, "")
            [file] = json.loads(self.call("gcov", "--json-format", "--stdout", "arcs.gcda").stdout)["files"]
            self.assertEqual({item["name"]: item["execution_count"] for item in file["functions"]}["work"], 3)
        self.call("gcc", "--coverage", "arcs.o", "plugin.o", GCOV_ARCHIVE)
        self.assertIn("link -lgcov before", self.call("./a.out", "fork").stderr)


if __name__ == "__main__":
    harness.main()
