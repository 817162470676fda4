"""Native code gets demangled names, lines and inlined calls, and keeps them once its binary is gone."""
import re

import harness

SOURCE = harness.ROOT / "tests/recorder/programs/native.cpp"
HOT_LINE = next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1) if "HOT" in line)


class NativeTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.call("g++", "-O2", "-g", SOURCE, "-o", "native")

    def assert_fully_named(self):
        stack, _ = max(self.stacks(), key=lambda row: row[1])
        self.assertEqual(stack[-2], "shapes::Mixer::mix(unsigned int)")
        self.assertRegex(stack[-1], r"^shapes::stir\b")
        hottest = self.report("--by", "line")["rows"][0]
        self.assertEqual((hottest["file"], hottest["line"]), (str(SOURCE), HOT_LINE))

    @harness.counts_samples
    def test_the_report_needs_no_binary(self):
        self.record("./native")
        (self.dir / "native").unlink()
        self.assert_fully_named()

    @harness.counts_samples
    def test_a_separate_debug_file(self):
        self.call("objcopy", "--only-keep-debug", "native", "native.debug")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=native.debug", "native")
        self.record("./native")
        self.assert_fully_named()

    @harness.counts_samples
    def test_stripped_code_is_given_no_neighbours_name(self):
        self.call("strip", "native")
        self.record("./native")
        self.assertRegex(self.report()["rows"][0]["name"], r"^native\+0x[0-9a-f]+$")


class NeighboursTest(harness.TestCase):
    def build(self, text, *flags):
        (self.dir / "main.c").write_text(text)
        self.call("gcc", "-O1", "-g", "-fno-builtin", "main.c", *flags, "-o", "main")

    def shares(self):
        report = self.report()
        return {row["name"]: row["self"] / report["samples"] for row in report["rows"]}

    @harness.counts_samples
    def test_a_symbol_without_a_size_holds_only_its_own_code(self):
        self.build("void first(long), call_second(long), call_nameless(long); enum { N = 400000000 };\n"
                   "int main(void) { first(N); call_second(N); call_nameless(N); }", SOURCE.with_name("unsized.s"))
        self.record("./main")
        shares = self.shares()
        for name in ("first", "second", "[main]"):
            self.assertAlmostEqual(shares.get(name, 0), 1 / 3, delta=0.2)

    @harness.counts_samples
    def test_stubs_have_their_own_names_and_whole_stacks_with_any_linker(self):
        # The hook puts _init, which has no size and lies just before the stubs, on a sampled stack.
        # Some CPUs hardly ever stop at a lone jump, so the stub's slot is made to lead back to the stub.
        text = """#include <dlfcn.h>
            #include <signal.h>
            #include <stdlib.h>
            #include <sys/time.h>
            #include <unistd.h>
            void __gmon_start__(void) { for (volatile int i = 0; i < 9000000; i++); }
            __attribute__((noipa)) int caller(void) { return abs(0) + 1; }
            static void end(int number) { _exit(0); }
            int main(void) {
                void **slot, *stub, *target = dlsym(RTLD_DEFAULT, "abs");
                __asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0; lea abs@PLT(%%rip), %1" : "=r"(slot), "=r"(stub));
                for (caller(); *slot != target; slot++);
                *slot = stub;
                signal(SIGVTALRM, end);
                setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
                return caller() + 1;
            }"""
        for linker in ("bfd", "gold", "lld", "mold"):
            with self.subTest(linker=linker):
                self.build(text, f"-fuse-ld={linker}", "-Wl,-z,lazy")
                self.record("./main", flags=("-F", 4000))
                in_stub = {tuple(stack[-3:]) for stack, _ in self.stacks() if stack[-1] in ("abs@plt", "_init")}
                self.assertEqual(in_stub, {("main", "caller", "abs@plt")})
                self.assertEqual([note for note in self.report()["notes"] if "damaged" in note], [])

    @harness.counts_samples
    def test_a_stub_that_binds_at_every_call_has_whole_stacks(self):
        # The loader's resolver would take nearly every sample. This one drops what the stub pushed, and returns.
        text = """#include <stdlib.h>
            __attribute__((naked)) static void resolve(void) { __asm__("add $16, %rsp; ret"); }
            int main(void) {
                void *volatile *table;
                __asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0" : "=r"(table));
                void *loaders = table[2];
                table[2] = resolve;
                volatile int unused;
                for (volatile int i = 0; i < 30000000; i++) unused = abs(i);
                table[2] = loaders;
                return 0;
            }"""
        for linker in ("lld", "mold"):
            with self.subTest(linker=linker):
                self.build(text, f"-fuse-ld={linker}", "-Wl,-z,lazy,-z,norelro")
                self.record("./main", flags=("-F", 10000))
                callers = {stack[-2] for stack, _ in self.stacks() if stack[-1] in ("abs@plt", ".plt")}
                self.assertEqual(callers, {"main"})

    def test_a_folded_function_is_found_by_any_of_its_names(self):
        body = "(long n) { for (long i = 0; i < n; i++) sum += i; }\n"
        self.build(f"volatile long sum; __attribute__((noipa)) void work{body}__attribute__((noipa)) void nap{body}"
                   "int main(int c, char **v) { nap(c); work(100000000); return 0; }",
                   "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all")
        self.record("./main")
        self.assertCountEqual(self.report()["rows"][0]["name"].split(" | "), ["work", "nap"])
        self.assertEqual(*(self.call(harness.JITSCOPE, "annotate", name).stdout for name in ("work", "nap")))

    def test_a_note_names_the_form_of_debug_data_that_is_missing(self):
        self.build("int main(void) { for (volatile int i = 0; i < 50000000; i++); }", "-gsplit-dwarf")
        (self.dir / "main.dwo").unlink()
        self.record("./main")
        report = self.report("--by", "line")
        self.assertEqual((report["rows"][0]["name"], report["rows"][0]["line"]), ("main", 1))
        self.assertIn("split DWARF is missing", " ".join(report["notes"]))


class UndeclaredTest(harness.TestCase):
    @harness.counts_samples
    def test_an_inlined_function_with_no_declaration_is_in_the_file_of_its_lines(self):
        """As in Julia's debug info."""
        (self.dir / "stir.h").write_text("static void stir(void) {\n for (volatile int i = 0; i < 1 << 26; i++);\n}")
        (self.dir / "main.c").write_text('#include "stir.h"\nint main(void) { stir(); }')
        module = self.call("clang-19", "-O2", "-g", "-S", "-emit-llvm", "main.c", "-o", "-").stdout
        module, changed = re.subn(r'(DISubprogram\(name: "stir".*?) line: 1,', r"\1", module)
        self.assertEqual(changed, 1)
        self.call("clang-19", "-O2", "-x", "ir", "-", "-o", "main", input=module)
        self.record("./main")
        hottest = self.report()["rows"][0]
        self.assertEqual((hottest["name"], hottest["file"]), ("stir", str(self.dir / "stir.h")))


if __name__ == "__main__":
    harness.main()
