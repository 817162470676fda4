"""`jitscope jit --reoptimize`: programs cannot tell that their code was replaced."""
import collections
import contextlib
import re
import subprocess
import threading

import harness
import jit

EAGER = ("--reoptimize", "--hot-count", "20000", "--print-promotions")


LUA_ROUNDS = 30
TWO_HABITS = """#include "moved.h"
static int first(int x) { return x + 1; }
static int second(int x) { return x + 2; }
static int (*volatile habit)(int) = first;
/* Changes the habit once the loop has moved, and ends it after two more moves: to count, and to new code. */
__attribute__((optnone, noduplicate, not_tail_called)) static bool go_on(void) {
    static void *last;
    static int places;
    places += __builtin_return_address(0) != last;
    last = __builtin_return_address(0);
    habit = places < 2 ? first : second;
    return places < 4;
}
int main(void) {
    while (go_on())
        CHECK(habit(1) == 2 + (habit == second));
}"""
UNTIL_INPUT_ENDS = """#include <poll.h>
#include <stdio.h>
static int has_input(void) { return poll(&(struct pollfd){0}, 1, 0) == 0; }
"""
STUCK = UNTIL_INPUT_ENDS + """#include "bulk.h"
int main(void) {
    keep_bulk();
    void *volatile caller = __builtin_return_address(0);
    while (has_input())
        caller = __builtin_return_address(0);
    puts(caller ? "right" : "wrong");
}"""
# Only the optimiser finds that the argument is constant, and then keeps what cannot be compiled.
FAILS_WHEN_OPTIMISED = UNTIL_INPUT_ENDS + """void no_such_operation(void) __asm__("llvm.aarch64.clrex");
static volatile int sink;
static void check(int value) {
    for (int i = 0; i < sink; i++)
        sink = i;
    if (__builtin_constant_p(value))
        FAILURE;
}
int main(void) {
    while (has_input())
        check(3);
    puts("right");
}"""
STARVES = UNTIL_INPUT_ENDS + """#include <sys/resource.h>
#include <sys/mman.h>
#include "bulk.h"
static int late(int x) { return x ? 2 * x : 1; }
static int (*volatile late_pointer)(int) = late;
int main(void) {
    keep_bulk();
    setrlimit(RLIMIT_AS, &(struct rlimit){1L << 30, 1L << 30});
    while (mmap(0, 1 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0) != MAP_FAILED)
        continue;
    int is_right = 1;
    while (has_input())
        is_right &= late_pointer(2) == 4;
    puts(is_right ? "right" : "wrong");
}"""


class Tiering(jit.TestCase):
    def check_program(self, source, status, replaced, *options):
        """Runs a program that waits for its loops to be replaced, beside the same program built ahead of time."""
        def check(*flags, argument="run"):
            result = self.jit(*flags, program, argument, status=status)
            self.assertEqual(result.stdout, expected)
            self.assertNotIn("warning", result.stderr)
            return result.stderr

        def check_tiering(engine):
            remarks = check("--engine", engine, *EAGER, argument="wait")
            for remark in replaced:
                self.assertRegex(remarks, remark)

        def check_release():
            self.bitcode(jit.SOURCES / source, *options)
            check_tiering("mcjit")

        program = self.bitcode(jit.SOURCES / source, *options)
        self.tool("clang++", "-O2", program, "-o", "native")
        expected = self.call("./native", status=status).stdout
        check()
        check("--engine", "mcjit", "--profile-generate", "jit.profraw")
        check_tiering("orc")
        self.each_release(check_release)

    def test_c_keeps_its_pointers_globals_and_frames(self):
        replaced = ["recompiled apply", "promoted to collatz", "running loop of nested", "running loop of turn",
                    "running loop of awkward", "running loop of threaded_code", "running loop of variadic",
                    "running loop of jumping", "running loop of in_scope_of_arrays",
                    "keep_going is hot, but is not recompiled: it is marked optnone"]
        self.check_program("tiers.c", 0, replaced)

    def test_cxx_keeps_its_constructors_threads_and_exceptions(self):
        replaced = [r"promoted to \w+Square4area", r"running loop of \w+measure"]
        self.check_program("shapes.cpp", 42, replaced)

    def test_a_coroutine_is_resumed_in_later_tiers(self):
        self.check_program("coroutines.cpp", 0, [r"recompiled \w+squares\w+\.resume"], "-std=c++20")

    def test_a_function_cannot_tell_that_it_is_compiled_at_its_first_call(self):
        self.check_program("first_calls.c", 0, ["recompiled a running loop of in_child"])

    def test_only_what_runs_is_compiled_and_only_what_is_hot_is_optimised(self):
        events = self.jit("--reoptimize", "--print-events", self.bitcode(jit.SOURCES / "first_calls.c"), "wait").stderr
        tiers = collections.defaultdict(list)
        for name, tier in re.findall(r"method .* (\w+) \[(\w+)\]", events):
            tiers[name].append(tier)
        self.assertNotIn("never_called", tiers)
        self.assertEqual(tiers["check_modes"], ["baseline"])
        self.assertEqual(list(dict.fromkeys(tiers["in_child"])), ["baseline", "instrumented", "optimised"])
        for name in "handle_signal", "note_signal":
            self.assertLess(events.index(f" {name} ["), events.index(" main [baseline]"))

    def test_a_running_loop_follows_a_change_of_habit(self):
        result = self.jit(*EAGER, self.program(TWO_HABITS, f"-I{jit.SOURCES}"))
        self.assertRegex(result.stderr, "(?s)promoted to first .*recompiled a running loop of main.*"
                                        "counting a running loop of main again.*promoted to second ")

    def test_the_old_code_keeps_running_when_llvm_gives_up(self):
        for failure, message in (('__asm__ volatile("no_such_instruction")', "no_such_instruction"),
                                 ("no_such_operation()", "LLVM gave up")):
            program = self.program(FAILS_WHEN_OPTIMISED, f"-DFAILURE={failure}", f"-I{jit.SOURCES}")
            result = self.run_until_said("keeps running its old code", *EAGER, program)
            self.assertIn(message, result)

    if not harness.SANITIZE:  # which needs more address space than the program leaves
        def test_the_old_code_keeps_running_when_memory_runs_out(self):
            program = self.program(STARVES, f"-I{jit.SOURCES}")
            self.assertIn("out of memory", self.run_until_said("keeps running its old code", *EAGER, program))

    @contextlib.contextmanager
    def start(self, *arguments):
        with subprocess.Popen([*jit.drivers()[self.release], *arguments], cwd=self.dir, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            deadline = threading.Timer(100, child.kill)
            deadline.start()
            try:
                yield child
            finally:
                deadline.cancel()
                child.kill()

    def read_until(self, text, child):
        said = ""
        while text not in said and (line := child.stderr.readline()):
            said += line
        self.assertIn(text, said)
        return said

    def run_until_said(self, text, *arguments):
        """The program loops until its input ends, and then says that its results were right."""
        with self.start(*arguments) as child:
            said = self.read_until(text, child)
            output = child.communicate()[0]
        self.assertEqual((child.returncode, output), (0, "right\n"), said)
        return said

    def test_a_loop_that_cannot_be_moved_is_named_with_the_reason(self):
        said = self.run_until_said("a running loop of main is hot, but cannot be moved", *EAGER, "--print-events",
                                   self.program(STUCK, f"-I{jit.SOURCES}"))
        self.assertIn("its function reads its return address", said)
        self.assertNotIn("main [baseline]", said)

    def test_what_only_dead_code_needs_may_be_missing(self):
        program = self.program("void missing(void); static int no(void) { return 0; }\n"
                               "int main(void) { if (no()) missing(); return 3; }")
        self.jit("--reoptimize", program, status=3)

    def test_assembly_may_need_a_constant_that_only_inlining_gives_it(self):
        program = self.program('static int add(int x, int n) { __asm__("add %1, %0" : "+r"(x) : "i"(n)); return x; }\n'
                               "int main(int count, char **words) { return add(count, 4); }")
        self.jit("--reoptimize", program, status=5)

    def test_lua_gives_its_own_results_with_nearly_everything_hot(self):
        (self.dir / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "none"')
        sources = [path for path in (harness.DEPS / "sources/lua5.4/src").glob("*.c") if path.name != "luac.c"]
        self.write("lua.c", "".join(f'#include "{path}"\n' for path in sorted(sources)))
        program = self.bitcode("lua.c", "-I.", "-DLUA_USE_POSIX")
        self.tool("clang", "-O0", program, "-lm", "-o", "native")
        script = harness.WORKLOADS / "bench.lua"
        expected = self.call("./native", script, 1).stdout.splitlines()
        with self.start(*EAGER, "--hot-count", "1000", program, script, "1000000") as child:
            said = self.read_until("recompiled a running loop of luaV_execute", child)
            said += self.read_until("counting", child)
            printed = "".join(child.stdout.readline() for _ in range(LUA_ROUNDS))
            child.kill()
            lines = (printed + child.stdout.read()).splitlines()
        self.assertEqual((lines[0], set(lines[1:])), (expected[0], {expected[1]}))
        self.assertNotIn("warning", said)

    def test_workloads_print_the_same_in_every_mode(self):
        remarks = {}
        for name in "ast", "query", "sort", "dispatch":
            program = self.bitcode(harness.WORKLOADS / f"{name}.c")
            expected = self.jit(program, 10).stdout
            self.assertEqual(self.jit("--profile-generate", "jit.profraw", program, 10).stdout, expected)
            self.assertEqual(self.jit(*EAGER, program, 10).stdout, expected)
            used = self.jit("--profile-use", "jit.profraw", "--print-promotions", program, 10)
            self.assertEqual(used.stdout, expected)
            remarks[name] = re.findall(r"times: (.*)", used.stderr)
        self.assertEqual(remarks["dispatch"], ["left alone; its commonest targets take 46%"])
        self.assertEqual(remarks["query"], ["promoted to get_int32 (100%)", "promoted to less (65%), at_least (35%)",
                                            "promoted to get_int64 (67%), get_int32 (33%)",
                                            "promoted to sum (67%), maximum (33%)"])

    def test_ir_that_names_no_cpu_gives_one_answer_in_every_engine_and_tier(self):
        program = jit.SOURCES / "no_cpu.ll"
        expected = self.jit(program).stdout
        self.assertEqual(expected.split()[0], "200000000")
        self.assertEqual(self.jit("--engine", "mcjit", program).stdout, expected)
        for engine in "orc", "mcjit":
            self.assertEqual(self.jit("--engine", engine, *EAGER, program).stdout, expected)

    def test_ir_that_forbids_optimising_draws_a_warning(self):
        program = self.program("int main(void) { return 0; }", "-O0")
        self.assertIn("made at -O0", self.jit("--reoptimize", program).stderr)


if __name__ == "__main__":
    harness.main()
