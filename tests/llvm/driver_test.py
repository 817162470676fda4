"""`jitscope jit`: running programs, and refusing what cannot run."""
import re
import shutil
import signal

import harness
import jit

ENGINES = ("orc", "mcjit")
RETURN_7 = "define i32 @main() {\n  ret i32 7\n}\n"


class Running(jit.TestCase):
    def test_a_program_gets_its_arguments_environment_and_input(self):
        program = self.program(r"""
            #include <stdio.h>
            #include <stdlib.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                for (int option; (option = getopt(argc, argv, "O:")) != -1;)
                    printf("%c=%s ", option, optarg);
                printf("%s %s %s %c", argv[0], argv[optind], getenv("WORD"), getchar());
                return 3;
            }""")
        for engine in ENGINES:
            result = self.jit("--engine", engine, program, "file", "-O", "9", env={"WORD": "w"}, input="x", status=3)
            self.assertEqual((result.stdout, result.stderr), ("O=9 prog.bc file w x", ""))

    def test_every_way_of_ending_is_passed_on(self):
        program = self.program(r"""
            #include <err.h>
            #include <pthread.h>
            #include <signal.h>
            #include <stdio.h>
            #include <stdlib.h>
            static void bye(void) { puts("atexit"); }
            __attribute__((constructor(300))) static void second(void) { puts("second"); }
            __attribute__((constructor(200))) static void first(void) { puts("first"); }
            __attribute__((destructor(200))) static void outer(void) { puts("outer"); }
            __attribute__((destructor(300))) static void inner(void) { puts("inner"); }
            static void *leave(void *unused) { exit(9); }
            int main(int argc, char **argv) {
                pthread_t thread;
                atexit(bye);
                if (*argv[1] == 'e') errx(8, "from the C library");
                if (*argv[1] == 'k') raise(SIGTERM);
                pthread_create(&thread, NULL, leave, NULL);
                pthread_join(thread, NULL);
            }""")
        for how, status in ("thread", 9), ("err", 8):
            output = self.jit("--reoptimize", program, how, status=status).stdout
            self.assertEqual(output.split(), ["first", "second", "atexit", "inner", "outer"])
        self.jit(program, "kill", status=-signal.SIGTERM)

    def test_text_runs_however_it_was_saved(self):
        (self.dir / "prog.ll").write_bytes(b"\xef\xbb\xbf" + RETURN_7.replace("\n", "\r\n").rstrip().encode())
        self.each_release(lambda: self.jit("-O0", "prog.ll", status=7))

    def test_a_moved_installation_finds_its_driver(self):
        for folder, name in ("bin", "jitscope"), ("libexec/jitscope", "jitscope-jit"):
            (self.dir / folder).mkdir(parents=True)
            shutil.copy(harness.BUILD / name, self.dir / folder)
        (self.dir / "link").symlink_to("bin/jitscope")
        self.call("./link", "jit", self.write("prog.ll", RETURN_7), status=7)
        (self.dir / "libexec/jitscope/jitscope-jit").unlink()
        self.assertIn("llvm-dev", self.call("./link", "jit", "prog.ll", status=jit.FAILED).stderr)
        self.assertNotIn("LLVM", self.call("ldd", harness.JITSCOPE).stdout)

    def test_large_frames_are_named_with_size_and_limit(self):
        def check():
            program = self.program("""
                __attribute__((noinline)) int large(int i) { volatile char cells[5000]; return cells[i] = 0; }
                int main(int argc, char **argv) { return large(argc); }""")
            [warning] = self.jit("--warn-frame-size", "4096", program).stderr.splitlines()
            size = re.search(r"warning: .*size \((\d+)\) exceeds limit \(4096\) in function 'large'", warning)
            self.assertIn(int(size[1]), range(4800, 5100))
            self.assertEqual(self.jit("--warn-frame-size", "6000", "--engine", "mcjit", program).stderr, "")
        self.each_release(check)

    def test_events_list_modules_sections_methods_and_unloads(self):
        def check():
            for engine in ENGINES:
                events = self.jit("--print-events", "--engine", engine, self.write("prog.ll", RETURN_7), status=7)
                number = re.search(r"module  (\d+):", events.stderr)[1]
                start, size = re.search(r"section (0x\w+) +([1-9]\d*) r-x \.l?text", events.stderr).groups()
                address = re.search(r"method  (0x\w+) +\d+ main,", events.stderr)[1]
                self.assertIn(int(address, 16) - int(start, 16), range(int(size)))
                self.assertTrue(events.stderr.endswith(f"unload  module {number}\n"), events.stderr)
        self.each_release(check)


class Refusing(jit.TestCase):
    def refused(self, *arguments, status=jit.FAILED):
        result = self.jit(*arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def test_bad_ir(self):
        def check():
            self.assertIn("bad.ll:2:", self.refused(self.write("bad.ll", "define i32 @main() {\n  nonsense\n}\n")))
            cycle = "define i32 @main() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n"
            self.assertIn("cycle.ll is not valid IR", self.refused(self.write("cycle.ll", cycle)))
        self.each_release(check)

    def test_what_is_no_program_for_this_machine(self):
        self.assertIn("No such file", self.refused("absent.bc"))
        self.assertIn("no main function", self.refused(self.write("empty.ll", "")))
        self.assertIn("-emit-llvm", self.refused(self.write("prog.c", "int main(void) { return 0; }")))
        foreign = self.write("foreign.ll", 'target triple = "riscv32-unknown-linux"\n' + RETURN_7)
        self.assertIn("made for riscv32", self.refused(foreign))
        assembly = 'define i32 @main() {\n  call void asm sideeffect "nonsense", ""()\n  ret i32 0\n}\n'
        self.assertIn("nonsense", self.refused(self.write("assembly.ll", assembly)))

    def test_damaged_or_newer_bitcode(self):
        program = self.bitcode(harness.WORKLOADS / "sort.c")
        (self.dir / "cut.bc").write_bytes((self.dir / program).read_bytes()[:1000])
        self.assertIn("cut.bc is damaged", self.refused("cut.bc"))
        if min(jit.drivers()) < self.release:
            self.release = min(jit.drivers())
            self.assertIn(f"newer than this one, {self.release}", self.refused(program))

    def test_memory_is_limited_only_while_reading(self):
        greedy = self.write("greedy.ll", "define void @f() {\n  %wide = shufflevector <1 x i8> poison, "
                            "<1 x i8> poison, <500000000 x i32> zeroinitializer\n  ret void\n}\n")
        result = self.jit(greedy, status=jit.FAILED, env={"ASAN_OPTIONS": "allocator_may_return_null=1"})
        self.assertRegex(result.stderr, "(?s)out of memory.*probably damaged")
        self.jit(self.program("#include <sys/mman.h>\nint main(void) {"
                              "return mmap(0, 1L << 34, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0) == MAP_FAILED; }"))

    def test_unresolved_symbols_are_all_named_until_a_library_has_them(self):
        program = self.program("int helper(void); extern int datum; int main(void) { return helper() + datum; }")
        for engine in ENGINES:
            message = self.refused("--engine", engine, program)
            self.assertEqual(sorted(re.findall(r"unresolved symbol: (\w+)", message)), ["datum", "helper"])
        self.tool("clang", "-shared", "-fPIC", self.write("lib.c", "int datum = 2; int helper(void) { return 3; }"))
        self.jit("--load", "./a.out", program, status=5)
        self.assertIn("cannot load", self.refused("--load", "./absent.so", program))

    def test_mistaken_options(self):
        for words, hint in [("", "name the program"), ("--engine llvm p.ll", "orc or mcjit"), ("-O4 p.ll", "0 to 3"),
                            ("--reoptimize --profile-use f p.ll", "choose one"), ("--entry-only p.ll", "need"),
                            ("--warn-frame-size 4k p.ll", "number"), ("--nothing p.ll", "jitscope jit --help")]:
            self.assertIn(hint, self.refused(*words.split(), status=2))


if __name__ == "__main__":
    harness.main()
