"""Intel's own client library, and conda-forge's lli and numba, against the collector."""
import re
import shutil
from pathlib import Path

import harness
from profiles import COLLECTORS, SOURCES, AheadOfTimeTest, ProfileTest, marked_lines

CLIENT = harness.PROGRAMS / "intel_client"
LLI = harness.DEPS / "llvm/bin/lli"
PYTHON = harness.DEPS / "python/bin/python3"
COLLECTOR = COLLECTORS / "libjitscope-intel.so"
VARIABLES = {"INTEL_JIT_PROFILER64": COLLECTOR, "INTEL_LIBITTNOTIFY64": COLLECTOR}
AS_METHODS = {"INTEL_JIT_BACKWARD_COMPATIBILITY": 1}


class MethodsTest(ProfileTest):
    @harness.counts_samples
    def test_every_event(self):
        self.record(CLIENT, "methods", flags=["-F", 4000])
        names = ["version1", "version2", "version3", "pieces", "before", "after", "[unknown]"]
        counts = self.generated()
        rows = self.rows()
        counts["inner"] = rows["inner"]["self"]
        self.assert_shares(counts, dict.fromkeys([*names, "inner"], 1), points=4)
        self.assertEqual([(rows[name]["module"], rows[name]["file"]) for name in names[:3]],
                         [("[jit]", "one.src"), ("engine2", "two.src"), ("engine3", "three.src")])
        self.assertEqual([rows[name]["compilations"] for name in ("pieces", "host", "after")], [1, 1, 3])
        self.assertEqual(rows["pieces"]["code_size"], 2 * rows["before"]["code_size"])
        hottest = [place for place, _ in self.line_samples("one.src", "two.src", "inner.src").most_common(3)]
        self.assertCountEqual(hottest, [("one.src", 5), ("two.src", 5), ("inner.src", 30)])
        self.assertIn(["host", "outer", "inner"], [stack[-3:] for stack, _ in self.stacks()])
        self.assertRegex(self.events(), r"version2(.*\n)+?.*two\.src:5")

    def test_with_nothing_listening_the_client_is_told_so(self):
        self.assertEqual(self.call(CLIENT, "methods", env=VARIABLES).stdout, "off\n")

    @harness.counts_samples
    def test_a_program_for_vtune_feeds_perf(self):
        environment = {**VARIABLES, "JITSCOPE_SINKS": "jitdump", "JITDUMPDIR": self.dir}
        self.call("perf", "record", "-N", "-o", "perf.data", "-k1", "-e", "cpu-clock:u", CLIENT, "methods",
                  env=environment)
        self.call("perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data", env={"HOME": self.dir})
        report = self.call("perf", "report", "-i", "jit.data", "--stdio", "--sort", "sym", env={"HOME": self.dir})
        self.assertLessEqual({"version1", "version3", "pieces", "host"}, set(report.stdout.split()))

    def test_a_program_for_vtune_feeds_gdb(self):
        commands = ["set breakpoint pending on", "break version2", "run", "backtrace 1"]
        result = self.call("gdb", "-batch", "-nx", *(f"-ex={command}" for command in commands), "--args", CLIENT,
                           "methods", env=VARIABLES)
        self.assertRegex(result.stdout, r"#0 .*version2 .*two\.src")


class ModulesTest(ProfileTest):
    def setUp(self):
        super().setUp()
        (self.dir / "spin.c").write_text("void spin(unsigned long n) {\n    while (n--) __asm__ volatile(\"\");\n}\n")
        self.call("gcc", "-O2", "-g", "-c", "spin.c")
        text = re.search(r"\.text +PROGBITS +\w+ (\w+) (\w+)", self.call("readelf", "-SW", "spin.o").stdout)
        self.place = [f"0x{text[1]}", f"0x{text[2]}"]

    @harness.counts_samples
    def test_from_memory_and_from_a_file(self):
        for how in "module", "module-path":
            self.record(CLIENT, how, "spin.o", *self.place, flags=["-F", 4000])
            self.assert_shares(self.generated(), {"spin": 1, "[unknown]": 1}, points=10)
            self.assertEqual(self.rows()["spin"]["module"], "spin.o")
            self.assertEqual(self.line_samples("spin.c").most_common(1)[0][0], ("spin.c", 2))
            self.assertRegex(self.events(), r"(?s)load.*\.text.*unload")

    def test_a_bad_object_is_refused_with_its_cause(self):
        whole = (self.dir / "spin.o").read_bytes()
        for cause, contents in ("truncated", whole[:-100]), ("another architecture", whole[:18] + b"\xb7" + whole[19:]):
            (self.dir / "bad.o").write_bytes(contents)
            self.record(CLIENT, "module", "bad.o", *self.place)
            self.assertRegex(" ".join(self.report()["notes"]), f"refused .*{cause}")


class CondaLliTest(AheadOfTimeTest):
    @harness.counts_samples
    def test_modules_and_methods(self):
        self.compile(22)
        for engine in ["-jit-kind=mcjit"], ["-jit-kind=orc", "-jit-linker=rtdyld"]:
            self.check(LLI, *engine)
            events = self.events()
            self.assertRegex(events, r"plain .*libjitscope")
            address = re.search(r"(0x\w+) +\d+ +outer ", events)[1]
            self.assertEqual(len(re.findall(rf" load-object .*\n +section +{address} ", events)), 1, events)
            self.check(LLI, *engine, env=AS_METHODS)
        self.check(LLI)

    def test_the_collector_alone_names_the_code(self):
        """`jitscope run` would name it from GDB's list even if the collector did nothing."""
        self.call("clang-22", "-O2", "-g", "-emit-llvm", "-c", SOURCES / "shares.c", "-o", "shares.bc")
        for mode in {}, AS_METHODS:
            folder = self.dir / f"dumps{len(mode)}"
            folder.mkdir()
            self.call(LLI, "-jit-kind=orc", "-jit-linker=rtdyld", "shares.bc",
                      env={**VARIABLES, **mode, "JITSCOPE_SINKS": "jitdump", "JITDUMPDIR": folder})
            dump, = (path for path in folder.rglob("jit-*.dump") if "llvm-IR" not in str(path))
            self.assertRegex(self.call(harness.JITSCOPE, "events", dump).stdout, r"\bplain\b(.*\n)+?.*shares\.c:24")


class NumbaTest(ProfileTest):
    @harness.counts_samples
    def test_names_by_default_and_lines_on_request(self):
        program = Path(shutil.copy(SOURCES / "jitted.py", self.dir))
        for environment in {}, {"NUMBA_DEBUGINFO": 1}, {"NUMBA_ENABLE_PROFILING": 1, **AS_METHODS}:
            result = self.record(PYTHON, program, env=environment)
            self.assertEqual(result.stdout, f"bounds checks: {bool(environment)}\n")
            self.assert_named()
            name, _ = self.generated().most_common(1)[0]
            self.assertIn("stir", name)
            self.assertEqual(self.rows()[name]["compilations"], 1)
        self.assertIn(self.line_samples("jitted.py").most_common(1)[0][0], marked_lines(program))


if __name__ == "__main__":
    harness.main()
