"""Real compilers and llvm-cov make the same of our output as of their own llvm-profdata's."""
import harness
import profiles

RELEASES = (14, 19, 22)
CALLS, SHAPES, UNITS = (profiles.HERE / "programs" / name for name in ("calls.c", "shapes.cpp", "unit.cpp"))
LUCKY_BRANCHES = 17
IR = ["-fprofile-generate", "-mllvm", "-vp-counters-per-site=16"]
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
DEBUG_CORRELATED = ["-g", "-fprofile-generate", "-mllvm", "-disable-vp"]


class Compilers(profiles.TestCase):
    def train(self, release, *flags, source=CALLS, program="program"):
        """Builds a program and runs it twice. Returns the raw profiles."""
        self.call(f"clang-{release}", "-O1", "-Wl,--build-id", *flags, source, "-o", program)
        files = [f"{program}-{count}.profraw" for count in (1000, 37)]
        for file, count in zip(files, (1000, 37)):
            self.call(f"./{program}", count, env={"LLVM_PROFILE_FILE": file})
        return files

    def both(self, release, inputs, use):
        """Gives what `use` makes of merged.profdata, which must be the same whichever tool wrote it."""
        results = []
        for tool in (f"llvm-profdata-{release}", profiles.PROFDATA):
            self.call(tool, "merge", "-o", "merged.profdata", *inputs)
            result = self.call(*use)
            results.append((result.stdout, result.stderr))
        self.assertEqual(results[1], results[0])
        return "".join(results[1])

    def optimise(self, release, inputs, *flags, source=CALLS):
        return self.both(release, inputs, [f"clang-{release}", "-O2", "-S", "-emit-llvm", "-o", "-", *flags, source])

    def test_ir_profiles_give_the_same_code(self):
        promote = ["-mllvm", "-icp-remaining-percent-threshold=20", "-Rpass=pgo-icall-prom"]
        for release in RELEASES:
            with self.subTest(release):
                code = self.optimise(release, self.train(release, *IR), "-fprofile-use=merged.profdata", *promote)
                self.assertIn("Promote indirect call to square", code)
                self.assertIn("branch_weights", code)

    def test_frontend_profiles_give_the_same_code(self):
        for release in RELEASES:
            with self.subTest(release):
                inputs = self.train(release, "-fprofile-instr-generate")
                code = self.optimise(release, inputs, "-fprofile-instr-use=merged.profdata")
                self.assertIn("function_entry_count", code)
                self.assertNotIn("out of date", code)

    def test_vtable_profiles_give_the_same_code(self):
        language = ["-fno-rtti", "-fno-exceptions", "-mllvm", "-enable-vtable-value-profiling"]
        inputs = self.train(22, *IR, *language, source=SHAPES)
        code = self.optimise(22, inputs, *language, "-fprofile-use=merged.profdata", "-Rpass=pgo-icall-prom",
                             source=SHAPES)
        self.assertIn("Promote indirect call to _ZNK6Square4areaEv", code)

    def test_coverage_reports_are_the_same(self):
        for release in RELEASES:
            with self.subTest(release):
                mcdc = release >= 18
                inputs = self.train(release, *COVERAGE, *["-fcoverage-mcdc"] * mcdc)
                report = self.both(release, ["-sparse", *inputs], [
                    f"llvm-cov-{release}", "show", "program", "-instr-profile=merged.profdata",
                    "--show-branches=count", *["--show-mcdc"] * mcdc])
                self.assertIn("MC/DC Coverage for Decision: 100.00%" if mcdc else "1.03k|", report)

    def test_a_profile_that_clang_19_or_22_may_have_made_serves_both(self):
        """This function's digest has its top four bits clear under clang 19, as all have under 22."""
        for release, branches in (19, LUCKY_BRANCHES), (22, LUCKY_BRANCHES + 1):
            tests = "".join(f"if (count == {number}) sum++;" for number in range(branches))
            source = self.write("one.c", f"int main(int count, char **words) {{ int sum = 0; {tests} return !sum; }}")
            inputs = self.train(release, *COVERAGE, source=source)
            self.assertLess(int(self.functions(inputs[0])["main"]["hash"], 16), 2 ** 60)
            self.assertIn('"function_entry_count", i64 2}',
                          self.optimise(release, inputs, "-fprofile-instr-use=merged.profdata", source=source))
            self.both(release, inputs, [f"llvm-cov-{release}", "report", "program", "-instr-profile=merged.profdata"])
            self.both(release, inputs, [f"llvm-profdata-{release}", "merge", "--text", "merged.profdata"])
            self.assertLessEqual(self.shown("merged.profdata")["version"], 12)

    def test_a_function_that_several_units_define_is_counted_once(self):
        units = [f"unit{number}" for number in range(3)]
        self.write("main.c", "void unit0(), unit1(), unit2(); int main() { unit0(), unit1(), unit2(); }")
        self.call("clang-22", "-c", "main.c")
        for option, flags in [(None, []), ("debug-info", []), ("debug-info", ["-gsplit-dwarf", "-gz=zstd"]),
                              ("binary-file", [])]:
            correlate = ["-mllvm", f"-profile-correlate={option.removesuffix('-file')}"] if option else []
            for unit in units:
                self.call("clang-22", "-g", "-fprofile-instr-generate", "-ffunction-sections", "-fdata-sections",
                          *correlate, *flags, f"-DUNIT={unit}", "-c", UNITS, "-o", f"{unit}.o")
            for linker in ["lld-19"] if flags else ["bfd", "gold", "lld-19"]:
                with self.subTest(option=option, flags=flags, linker=linker):
                    self.call("clang-22", "-fprofile-instr-generate", f"--ld-path=ld.{linker}", "-Wl,--gc-sections",
                              *flags, "main.o", *(f"{unit}.o" for unit in units), "-o", "program")
                    self.call("./program", env={"LLVM_PROFILE_FILE": "run"})
                    functions = self.functions("run", *[f"--{option}=program"] * bool(option))
                    for name in "_Z7inlinedv", "_Z7genericIiEvv", "_Z4weakv":
                        self.assertEqual(functions[name]["counters"], [300], name)

    def check_correlation(self, release, option, plain_flags, flags):
        expected = self.merged("--text", *self.train(release, *plain_flags, program="plain"))
        inputs = self.train(release, *plain_flags, *flags)
        self.assertEqual(self.merged("--text", f"{option}=program", *inputs), expected)
        self.merged(f"{option}=program", *inputs, "plain-37.profraw")
        self.assertIn("--debug-info or --binary-file", self.refusal(*inputs))
        self.assertIn("No such file", self.refusal(f"{option}=missing", *inputs))
        self.assertIn("describes no counters", self.refusal(f"{option}=plain", *inputs))
        self.call(f"clang-{release}", "-O1", "-Wl,--build-id=0x01020304", *plain_flags, *flags, CALLS, "-o", "other")
        self.assertIn("other has another build id", self.refusal(f"{option}=other", *inputs))
        self.assertEqual(self.merged("--text", f"{option}=other", f"{option}=program", *inputs), expected)

    def test_debug_info_correlation(self):
        self.check_correlation(14, "--debug-info", DEBUG_CORRELATED, ["-mllvm", "-debug-info-correlate"])
        self.check_correlation(22, "--debug-info", DEBUG_CORRELATED, ["-mllvm", "-profile-correlate=debug-info"])

    def test_binary_correlation(self):
        for release in (19, 22):
            self.check_correlation(release, "--binary-file", [*COVERAGE, "-fcoverage-mcdc"],
                                   ["-mllvm", "-profile-correlate=binary"])


if __name__ == "__main__":
    harness.main()
