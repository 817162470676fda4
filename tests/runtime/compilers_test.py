"""The archive in place of compiler-rt: each compiler and kind of instrumentation gives the same profile."""
import os
import re

import harness
import profiles
from profiles import ARCHIVE, CALL_TARGETS, SOURCES, VTABLES

STATUS = 7
IR, FRONTEND = ["-fprofile-generate"], ["-fprofile-instr-generate"]
COVERAGE = [*FRONTEND, "-fcoverage-mapping"]
GOLD = "-fuse-ld=gold"


def llvm_options(*options):
    return [word for option in options for word in ("-mllvm", option)]


class SameAsCompilerRt(profiles.TestCase):
    def build(self, release, flags, source="calls.c", link=()):
        clang = f"clang++-{release}" if source.endswith(".cpp") else f"clang-{release}"
        self.call(clang, "-O1", "-D_GNU_SOURCE", *flags, "-c", SOURCES / source, "-o", "code.o")
        self.call(clang, *flags, *link, "code.o", "-o", "theirs")
        self.call(clang, *flags, *link, "code.o", ARCHIVE, "-o", "ours")

    def compare(self, release, steps=("work",), reading=lambda program: (), status=STATUS):
        """Runs both programs. Returns the profile that they agree on."""
        self.assertIn(b"jitscope-rt: ", (self.dir / "ours").read_bytes())
        self.assertNotIn(b"lprofWriteData", (self.dir / "ours").read_bytes())
        results = []
        for program in ("ours", "theirs"):
            result = self.call(f"./{program}", *steps, status=status, env={"LLVM_PROFILE_FILE": f"{program}.profraw"})
            self.assertNotIn("jitscope-rt", result.stderr)
            results.append(self.read(*reading(program), f"{program}.profraw", release=release))
        self.assertEqual(*results)
        self.assertTrue(any(any(record.counters) for record in results[0].records.values()))
        return results[0]

    def test_ir_instrumentation(self):
        for release in (14, 19, 22):
            with self.subTest(release=release):
                self.build(release, IR)
                profile = self.compare(release)
                self.assertEqual(profile["work"].sites[CALL_TARGETS], [{"twice": 75, "negate": 25}])
        for steps in (["work", "reset", "work"], ["work", "dump", "work"], ["work", "fork", "work", "wait"],
                      ["work", "dump", "reset", "work", "work"]):
            with self.subTest(steps):
                self.compare(22, steps)

    def test_frontend_instrumentation_and_coverage(self):
        for release, flags in ((14, FRONTEND + llvm_options("-enable-value-profiling")), (14, COVERAGE),
                               (19, COVERAGE + ["-fcoverage-mcdc"]), (22, COVERAGE + ["-fcoverage-mcdc"]),
                               (22, COVERAGE + llvm_options("-enable-single-byte-coverage"))):
            with self.subTest(release=release, flags=flags):
                self.build(release, flags)
                profile = self.compare(release)
                self.assertEqual(any(profile["work"].bitmap), "-fcoverage-mcdc" in flags)

    def test_temporal_and_one_byte_counters(self):
        for release, options in ((19, []), (22, ["-pgo-block-coverage"])):
            with self.subTest(release=release):
                self.build(release, IR + llvm_options("-pgo-temporal-instrumentation", *options))
                self.assertEqual(self.compare(release).traces[0][-2:], ["twice", "negate"])

    def test_correlated(self):
        for release, option, flag in ((14, "-debug-info-correlate", "--debug-info"),
                                      (19, "-profile-correlate=debug-info", "--debug-info"),
                                      (22, "-profile-correlate=binary", "--binary-file")):
            with self.subTest(release=release):
                self.build(release, ["-g", *IR, *llvm_options(option, "-disable-vp")])
                self.compare(release, reading=lambda program: [f"{flag}={program}"])
        self.build(22, COVERAGE + llvm_options("-profile-correlate=binary"))
        self.compare(22, reading=lambda program: [f"--binary-file={program}"])

    def test_other_ways_to_link(self):
        for link in (["-fsanitize=memory"], ["-static"], ["-no-pie", "-Wl,--gc-sections"],
                     ["--ld-path=ld.lld-19", "-Wl,--gc-sections"], [GOLD, "-Wl,--gc-sections"], [GOLD, "-static"]):
            with self.subTest(link):
                self.build(19, [*IR, "-ffunction-sections"], link=link)
                self.compare(19)
        for release in 14, 22:
            self.build(release, COVERAGE, link=[GOLD])
            self.compare(release)

    def test_without_static_initialisers(self):
        self.build(22, FRONTEND, "manual.c")
        self.assertEqual(self.compare(22, (), status=0)["step"].counters, [1])
        self.assertNotIn("start_continuous_mode", self.call("nm", "ours").stdout)
        self.call("clang-22", *FRONTEND, "-Wl,--whole-archive", ARCHIVE, "-Wl,--no-whole-archive", "code.o",
                  "-o", "ours")
        self.compare(22, (), status=0)

    def test_nothing_instrumented(self):
        (self.dir / "nothing.list").write_text("src:other.c\n")
        for release, flags in (14, FRONTEND), (14, IR), (19, FRONTEND), (22, IR):
            with self.subTest(release=release, flags=flags):
                self.build(release, [*flags, "-fprofile-list=nothing.list"], "empty.c")
                shown = []
                for program in "ours", "theirs":
                    self.call(f"./{program}", env={"LLVM_PROFILE_FILE": "run.profraw"})
                    result = self.call(f"llvm-profdata-{release}", "show", "run.profraw", status=int(release == 14))
                    shown.append(result.stdout + result.stderr)
                    os.unlink(self.dir / "run.profraw")
                self.assertEqual(*shown)

    def test_a_program_without_counters_does_not_decide_the_kind_of_its_librarys_profile(self):
        self.call("clang-19", *IR, "-shared", "-fPIC", SOURCES / "plugin.c", ARCHIVE, "-o", "plugin.so")
        self.call("clang-19", "-c", SOURCES / "empty.c")
        self.call("clang-19", *IR, "empty.o", "-Wl,--no-as-needed", "./plugin.so", ARCHIVE)
        self.call("./a.out", env={"LLVM_PROFILE_FILE": "run.profraw"})
        self.assertIn(":ir", self.read("run.profraw", release=19).flags)

    def test_the_archive_may_come_first_and_the_build_id_is_kept(self):
        self.call("clang-22", *IR, ARCHIVE, "-D_GNU_SOURCE", SOURCES / "calls.c", "-Wl,--build-id=0x0123456789")
        self.call("./a.out", "work", status=STATUS, env={"LLVM_PROFILE_FILE": "%b.profraw"})
        self.assertIn("0123456789", self.call("llvm-profdata-22", "show", "--binary-ids", "0123456789.profraw").stdout)

    def test_vtables_are_kept_through_merges(self):
        self.build(22, IR + llvm_options("-enable-vtable-value-profiling"), "shapes.cpp")
        self.compare(22, (), lambda program: ["--keep-vtable-symbols"], status=0)
        for _ in range(3):
            self.call("./ours", env={"LLVM_PROFILE_FILE": "%m.pool"})
        profile = self.read("--keep-vtable-symbols", *self.files("*.pool"))
        self.assertEqual(profile["main"].sites[VTABLES], [{"_ZTV6Square": 60, "_ZTV8Triangle": 30}])

    def test_rustc(self):
        for flag in ("-Cprofile-generate", "-Cinstrument-coverage"):
            with self.subTest(flag):
                rustc = ["rustc", "-O", flag, SOURCES / "calls.rs"]
                self.call(*rustc, "-o", "theirs")
                self.call(*rustc, "-o", "ours", "-L", ARCHIVE.parent, "-lstatic=jitscope-rt")
                release = re.search(r"LLVM version: (\d+)", self.call("rustc", "-vV").stdout)[1]
                self.compare(14 if int(release) < 18 else 22, (), status=0)


if __name__ == "__main__":
    harness.main()
