"""Profiles of JIT-run code, against those of the same program built ahead of time."""
import json

import harness
import jit

NO_PREINLINER = ("-mllvm", "-disable-preinline")
GENERATE = ("-fprofile-generate", *NO_PREINLINER)
DECISIONS = """
    static int unused(void) { return 1; }
    int pick(int a, int b, int c) {
        if ((a && b) || c)
            return 1;
        return 0;
    }
    int never(void) { return unused(); }
    int main(void) {
        int sum = 0;
        for (int i = 0; i < 7; i++)
            sum += pick(i & 1, i & 2, i & 4);
        if (sum > 100)
            return never();
        return 0;
    }"""

# Tiny functions on both sides of calls that throw, jump, return twice and exit.
LAYERS = """
    #include <algorithm>
    #include <csetjmp>
    #include <cstdlib>
    #include <set>
    static std::jmp_buf place;
    static volatile int sum, turn;
    static void before() { sum = sum + 1; }
    static void after() { sum = sum + 2; }
    static void landed() { sum = sum + 3; }
    __attribute__((noinline)) static void leave(int how) {
        if (how % 7 == 3) throw how;
        if (how % 11 == 5) std::longjmp(place, 1);
        if (how == 100) std::exit(0);
    }
    __attribute__((noinline)) static void pass(int how) { before(); leave(how); after(); }
    int main() {
        int numbers[200];
        for (int i = 0; i < 200; i++) numbers[i] = i * 7919 % 211;
        std::set<int> set(numbers, numbers + 100);
        std::make_heap(numbers, numbers + 200);
        std::sort_heap(numbers, numbers + 200);
        for (int i = 0; i < 200; i++) sum = sum + set.count(i) + *std::lower_bound(numbers, numbers + 199, i);
        before();
        setjmp(place);
        landed();
        for (;;)
            try { pass(turn = turn + 1); } catch (int) { after(); }
    }"""


class Case(jit.TestCase):
    def records(self, profile):
        """Each function's record as llvm-profdata spells it, but for those that never ran."""
        text = self.tool("llvm-profdata", "merge", "--text", "--sparse", profile, "-o", "-")
        self.assertEqual(text.stderr, "")
        # Values with equal counts come in any order.
        return sorted(record if "ValueKind" not in record else record.split("ValueKind")[0] +
                      str(sorted(record.splitlines())) for record in text.stdout.split("\n\n"))

    def run_ahead_of_time(self, source, flags, *arguments):
        self.tool("clang", "-O2", *flags, source, "-o", "native")
        return self.call("./native", *arguments, env={"LLVM_PROFILE_FILE": "native.profraw"}).stdout

    def show(self, *flags):
        return self.tool("llvm-profdata", "show", *flags, "jit.profraw").stdout


class Generating(Case):
    def compare(self, name, engine):
        source = harness.WORKLOADS / f"{name}.c"
        expected = self.run_ahead_of_time(source, GENERATE, 1)
        result = self.jit("--engine", engine, "--profile-generate", "jit.profraw", self.bitcode(source), 1)
        self.assertEqual((result.stdout, result.stderr), (expected, ""))
        self.assertEqual(self.records("jit.profraw"), self.records("native.profraw"))

    def test_counts_targets_and_sizes_equal_clangs(self):
        self.compare("sort", "mcjit")
        self.each_release(lambda: self.compare("query", "orc"))

    def test_an_interpreters_counts_equal_clangs(self):
        source = harness.WORKLOADS / "ast.c"
        self.run_ahead_of_time(source, GENERATE, 1)
        self.jit("--profile-generate", "jit.profraw", self.bitcode(source), 1)
        ours, theirs = set(self.records("jit.profraw")), set(self.records("native.profraw"))
        # Once clang has made the one call in `work` direct, it no longer records the target.
        [our_work], [their_work] = ours - theirs, theirs - ours
        self.assertEqual(our_work.split("[")[0], their_work.split("[")[0])
        self.assertRegex(our_work, r"(?s)^work\n.*eval_while:1'")

    def test_merged_counters_of_cxx_equal_clangs(self):
        def check():
            source = self.write("layers.cpp", LAYERS)
            # clang would keep the last loop's counts in registers, and lose them.
            self.run_ahead_of_time(source, [*GENERATE, "--driver-mode=g++", "-mllvm", "-do-counter-promotion=false"])
            program = self.bitcode(source)
            for flags in [], ["--atomic-counters"]:
                self.jit("--profile-generate", "jit.profraw", *flags, program)
                self.assertEqual(self.records("jit.profraw"), self.records("native.profraw"))
        self.each_release(check)

    def test_the_program_does_not_allocate_from_the_compilers_leavings(self):
        program = self.program("""
            #include <stdio.h>
            #include <stdlib.h>
            char *volatile last;
            int main(void) {
                int leaps = 0;
                for (int i = 0; i < 5000; i++) {
                    char *previous = last;
                    last = malloc(40);
                    leaps += labs(last - previous) > 64;
                }
                printf("%d", leaps);
            }""")
        self.assertLess(int(self.jit("--profile-generate", "jit.profraw", program).stdout), 20)

    def test_clang_optimises_with_the_profile(self):
        def check():
            source = harness.WORKLOADS / "sort.c"
            self.jit("--profile-generate", "jit.profraw", self.bitcode(source), 1)
            self.tool("llvm-profdata", "merge", "jit.profraw", "-o", "jit.profdata")
            remarks = self.tool("clang", "-O2", "-Werror", "-fprofile-use=jit.profdata", *NO_PREINLINER, "-S",
                                "-Rpass=pgo-icall-prom", "-mllvm", "-pgo-warn-missing-function", source).stderr
            self.assertIn("Promote indirect call to compare_int64", remarks)
        self.each_release(check)

    def coverage(self, binary, profile):
        self.tool("llvm-profdata", "merge", profile, "-o", "coverage.profdata")
        export = self.tool("llvm-cov", "export", binary, "-instr-profile=coverage.profdata")
        self.assertEqual(export.stderr, "")
        return json.loads(export.stdout)["data"][0]["files"]

    def test_llvm_cov_shows_lines_and_conditions(self):
        def check():
            mcdc = ["-fcoverage-mcdc"] if self.release >= 19 else []
            flags = ["-fprofile-instr-generate", "-fcoverage-mapping", *mcdc]
            self.jit("--profile-generate", "jit.profraw", self.program(DECISIONS, *flags))
            self.run_ahead_of_time("prog.c", flags)
            [file] = self.coverage("native", "jit.profraw")
            self.assertEqual([file], self.coverage("native", "native.profraw"))
            self.assertLess(0, file["summary"]["lines"]["covered"])
            self.assertLess(file["summary"]["lines"]["covered"], file["summary"]["lines"]["count"])
            if mcdc:
                self.assertLess(0, file["summary"]["mcdc"]["covered"])
        self.each_release(check)

    def test_block_coverage_and_timestamps_from_opt(self):
        def check():
            self.tool("opt", "-passes=pgo-instr-gen", "-pgo-block-coverage", "-pgo-temporal-instrumentation",
                      self.program(DECISIONS), "-o", "probed.bc")
            self.jit("--profile-generate", "jit.profraw", "probed.bc")
            self.assertEqual(self.show("--covered").split(), ["pick", "main"])
            self.assertEqual(self.show("--temporal-profile-traces").split()[-2:], ["main", "pick"])
        self.each_release(check, oldest=19)

    def test_entry_only_notes_what_ran_and_cannot_be_applied(self):
        def check():
            self.jit("--profile-generate", "jit.profraw", "--entry-only", self.program(DECISIONS))
            self.assertEqual(sorted(self.show("--covered").split()), ["main", "pick"])
        self.each_release(check)
        self.assertIn("only which functions ran",
                      self.jit("--profile-use", "jit.profraw", "prog.bc", status=jit.FAILED).stderr)

    def test_excluded_functions_have_no_counts_but_keep_their_names_as_targets(self):
        def check():
            skipping = ["-fprofile-list=" + self.write("list", "function:skipped=skip\ndefault:allow\n")]
            program = self.program("""
                #include <stdlib.h>
                __attribute__((no_profile_instrument_function)) int forbidden(int x) { return x ? 0 : 1; }
                int skipped(int x) { return x ? 0 : 1; }
                int (*volatile targets[])(int) = {forbidden, skipped, abs};
                int main(void) { return targets[0](1) + targets[1](1) + targets[2](0); }
                """, "-fprofile-generate", *(skipping if self.release >= 19 else []))
            self.jit("--profile-generate", "jit.profraw", program)
            counted = ["main"] if self.release >= 19 else ["main", "skipped"]
            self.assertEqual(sorted(self.show("--covered").split()), counted)
            for name in "forbidden", "skipped", "abs":
                self.assertRegex(self.show("--function=main", "--ic-targets"), rf"{name}, +1 \]")
        self.each_release(check)

    def test_atomic_counters_and_value_sites_lose_nothing_between_threads(self):
        program = self.program("""
            #include <pthread.h>
            #include <unistd.h>
            void leaf(void) {}
            void (*volatile pointer)(void) = leaf;
            void *spin(void *unused) { for (int i = 0; i < 500000; i++) pointer(); return unused; }
            int main(void) {
                pthread_t threads[4];
                for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, spin, 0);
                for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
                return chdir("/");
            }""")
        self.jit("--profile-generate", "jit.profraw", "--atomic-counters", program)
        self.assertIn("Block counts: [2000000]", self.show("--function=leaf", "--counts"))
        self.assertRegex(self.show("--function=spin", "--ic-targets"), r"leaf, +2000000 \]")

    def test_what_cannot_be_profiled_is_refused_before_it_runs(self):
        program = self.program(DECISIONS)
        self.assertIn("absent/p", self.jit("--profile-generate", "absent/p", program, status=jit.FAILED).stderr)
        self.write("old", "kept")
        self.tool("clang", "-c", "-emit-llvm", "-fprofile-instr-generate", "prog.c")
        self.assertIn("already lowered", self.jit("--profile-generate", "old", program, status=jit.FAILED).stderr)
        self.assertEqual((self.dir / "old").read_text(), "kept")


class Using(Case):
    def test_raw_indexed_text_and_clangs_own_profiles_promote(self):
        source = harness.WORKLOADS / "sort.c"

        def use(profile):
            result = self.jit("--profile-use", profile, "--print-promotions", "sort.bc", 1)
            self.assertEqual(result.stdout, self.expected)
            self.assertRegex(result.stderr, r"^jitscope: call in merge_sort at .*sort.c:\d+, made \d+ times: "
                                            r"promoted to compare_int64 \(100%\)\n$")

        def check():
            self.expected = self.run_ahead_of_time(source, GENERATE, 1)
            self.bitcode(source)
            use("native.profraw")
        self.each_release(check)
        for flags in [], ["--text"]:
            self.tool("llvm-profdata", "merge", *flags, "native.profraw", "-o", "merged")
            use("merged")

    def test_a_stale_function_is_reported_and_the_rest_is_used(self):
        text = """
            int one(void) { return 1; }
            int (*volatile pointer)(void) = one;
            __attribute__((noinline)) static int changed(int x) { %s return pointer(); }
            int main(void) { int sum = 0; for (int i = 0; i < 1000; i++) sum += pointer() - changed(i); return sum; }
            """

        def check():
            self.jit("--profile-generate", "jit.profraw", self.program(text % ""))
            program = self.program(text % "if (x < 0) pointer();")
            stale, promoted = self.jit("--profile-use", "jit.profraw", "--print-promotions",
                                       program).stderr.splitlines()
            self.assertRegex(stale, "warning: prog.c.changed has changed since it was profiled")
            self.assertRegex(promoted, "call in main .* promoted to one")
        self.each_release(check)

    def test_a_call_that_lags_behind_its_loop_is_promoted(self):
        text = """
            int one(void) { return 1; }
            int (*volatile pointer)(void) = one;
            int main(void) { for (int i = 0; i < 1000; i++) pointer(); return 0; }
            """

        def check():
            program = self.program(text)
            self.jit("--profile-generate", "jit.profraw", program)
            whole = self.call(harness.JITSCOPE, "profdata", "merge", "--text", "jit.profraw").stdout
            lagging = self.write("lagging", whole.replace("one:1000", "one:998"))
            self.assertIn("made 998 times: promoted to one (100%)",
                          self.jit("--profile-use", lagging, "--print-promotions", program).stderr)
        self.each_release(check)

    def test_values_that_found_no_memory_are_reported(self):
        program = self.program("""#include <sys/resource.h>
            int one(void) { return 1; }
            int (*volatile pointer)(void) = one;
            int main(void) {
                struct rlimit limit;
                getrlimit(RLIMIT_AS, &limit);
                setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max});
                pointer();
                return setrlimit(RLIMIT_AS, &limit);
            }""")
        self.assertIn("lacks some call targets", self.jit("--profile-generate", "jit.profraw", program).stderr)

    def test_unusable_profiles_are_explained(self):
        def refused(profile):
            return self.jit("--profile-use", profile, "prog.bc", status=jit.FAILED).stderr
        self.jit("--profile-generate", "jit.profraw", self.program(DECISIONS))
        (self.dir / "cut").write_bytes((self.dir / "jit.profraw").read_bytes()[:150])
        self.assertRegex(refused("cut"), "^jitscope: cut: .+")
        self.assertIn("No such file", refused("absent"))
        self.run_ahead_of_time("prog.c", ["-fprofile-instr-generate"])
        self.assertIn("counted by a frontend", refused("native.profraw"))

    def test_a_profile_replaces_only_a_raw_profile(self):
        program = self.program("int main(void) { return 0; }")
        for _ in range(2):
            self.jit("--profile-generate", "jit.profraw", program)
        self.call(harness.JITSCOPE, "profdata", "merge", "jit.profraw", "-o", "jit.profdata")
        for name in program, "jit.profdata":
            before = (self.dir / name).read_bytes()
            self.assertIn("overwrite", self.jit("--profile-generate", name, program, status=jit.FAILED).stderr)
            self.assertEqual((self.dir / name).read_bytes(), before)


if __name__ == "__main__":
    harness.main()
