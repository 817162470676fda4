"""Finding the programs of correlated profiles by their build ids, and showing what such a program describes."""
import shutil

import harness
import profiles

KINDS = {"debug-info": "--debug-info", "binary": "--binary-file"}
IDS = {"program": "aabbccdd", "library.so": "11223344"}


class BuildIds(profiles.TestCase):
    def build(self, kind):
        """A program and its library, which both write to the profile `run`."""
        flags = ["-g", "-fprofile-instr-generate", "-mllvm", f"-profile-correlate={kind}"]
        self.call("clang-22", *flags, self.write("library.c", "int inner(void) { return 0; }"), "-shared", "-fPIC",
                  f"-Wl,--build-id=0x{IDS['library.so']}", "-o", "library.so")
        self.call("clang-22", *flags, self.write("main.c", "int inner(void); int main(void) { return inner(); }"),
                  "./library.so", f"-Wl,--build-id=0x{IDS['program']}", "-o", "program")
        (self.dir / "run").unlink(missing_ok=True)
        self.call("./program", env={"LLVM_PROFILE_FILE": "run"})
        expected = self.merged("--text", *(f"{KINDS[kind]}={name}" for name in IDS), *["run"] * 8)
        self.assertEqual(list(self.functions("merged")), ["inner", "main"])
        return expected

    def store(self, name, path):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.dir / name, self.dir / path)

    def file_in(self, folder, name, build_id=None):
        build_id = build_id or IDS[name]
        self.store(name, f"{folder}/.build-id/{build_id[:2]}/{build_id[2:]}.debug")

    def test_in_directories(self):
        for kind in KINDS:
            expected = self.build(kind)
            self.file_in("one", "program")
            self.file_in("two", "library.so")
            options = ["--text", "-j4", f"--correlate={kind}", "--debug-file-directory=one", *["run"] * 8]
            self.assertEqual(self.merged(*options, "--debug-file-directory", "two"), expected)
            self.assertEqual(self.merged(*options, f"{KINDS[kind]}=library.so"), expected)
            self.assertIn(f"Missing build ID: {IDS['library.so']}", self.refusal(*options))
            self.file_in("wrong", "program", IDS["library.so"])
            self.assertIn("has another build id", self.refusal(*options, "--debug-file-directory=wrong"))

    def test_on_a_server(self):
        expected = self.build("debug-info")
        options = ["--text", "-j4", "--debuginfod", "--correlate=debug-info", *["run"] * 8]

        def using(server, cache):
            return {"DEBUGINFOD_URLS": server, "DEBUGINFOD_CACHE_PATH": self.dir / cache}

        server = f"file://{self.dir}/server"
        self.store("program", f"server/buildid/{IDS['program']}/debuginfo")
        for environment, words in [(using(server, "first"), f"{IDS['library.so']}: no server in DEBUGINFOD_URLS gave"),
                                   (using("", "second"), "DEBUGINFOD_URLS names no server")]:
            self.assertIn(words, self.profdata("merge", *options, env=environment, status=1).stderr)
        self.store("library.so", f"server/buildid/{IDS['library.so']}/debuginfo")
        self.assertEqual(self.merged(*options, env=using(server, "third")), expected)

    def test_a_profile_without_an_id_and_mistakes(self):
        self.call("clang-22", "-fprofile-instr-generate", "-mllvm", "-profile-correlate=binary", "-Wl,--build-id=none",
                  self.write("main.c", "int main(void) {}"), "-o", "program")
        self.call("./program", env={"LLVM_PROFILE_FILE": "run"})
        self.assertIn("no build ID in the profile",
                      self.refusal("--correlate=binary", "--debug-file-directory=.", "run"))
        self.assertIn("Expected --debuginfod or", self.refusal("--correlate=binary", "run", status=2))
        for options in [], ["--correlate=other"]:
            self.assertIn("Expected --correlate", self.refusal("--debug-file-directory=.", *options, "run", status=2))

    def test_show_describes_a_program_as_llvm_does(self):
        shutil.copy(profiles.HERE / "programs/shapes.cpp", self.dir)
        # A source that is named from its own folder is file 0 in DWARF 5.
        for source, debug in [(profiles.HERE / "programs/shapes.cpp", "-g"), ("shapes.cpp", "-gdwarf-5"),
                              ("shapes.cpp", "-gdwarf-4")]:
            self.call("clang-22", debug, "-fprofile-generate", "-mllvm", "-profile-correlate=debug-info", "-mllvm",
                      "-disable-vp", "-fno-rtti", "-fno-exceptions", source, "-o", "program")
            for options in [], ["--detailed-summary", "--show-prof-sym-list"], ["--show-format=yaml"]:
                arguments = ["show", "--debug-info=program", *options]
                self.assertEqual(self.profdata(*arguments).stdout, self.call("llvm-profdata-22", *arguments).stdout)

    def test_show_names_the_files_of_a_split_unit(self):
        self.write("inner.h", "static int inner(int x) { return x ? 1 : 2; }")
        self.write("main.c", '#include "inner.h"\nint main(int count, char **words) { return inner(count); }')
        shown = []
        for options in [], ["-gsplit-dwarf"]:
            self.call("clang-22", "-g", *options, "-fprofile-generate", "-mllvm", "-profile-correlate=debug-info",
                      "-mllvm", "-disable-vp", "main.c", "-o", "program")
            shown.append(self.profdata("show", "--debug-info=program", "--show-format=yaml").stdout)
        self.assertRegex(shown[0], r"(?s)File: +main\.c\n.*File: .*inner\.h")
        self.assertEqual(shown[1], shown[0])


if __name__ == "__main__":
    harness.main()
