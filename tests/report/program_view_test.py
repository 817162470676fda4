"""The program's view, on exact recordings. runtimes_test.py has real ones."""
import harness
import recordings
from recordings import LIBC, WORKER

NODE, JVM = "/usr/bin/node", "/jdk/lib/server/libjvm.so"
PYTHON, STANDARD = "/usr/bin/python3.13", "/usr/lib/python3.13"
START = (f"_start@{NODE}", f"__libc_start_main@{LIBC}", f"node::Start(int, char**)@{NODE}",
         f"node::LoadEnvironment()@{NODE}", "Module._load@[jit]@node:internal/modules/cjs/loader:9")
MAIN = (*START, "main@[jit]@/srv/app/main.js:3")
LOOKUP = "lookup@[jit]@/srv/app/src/table.js:7"
SORT_BY = "sortBy@[jit]@/srv/app/node_modules/lodash/lodash.js:90"
POOL = f"start_thread@{LIBC}", f"node::(anonymous namespace)::PlatformWorkerThread(void*)@{NODE}"
SCAVENGE = f"v8::internal::Scavenger::Process()@{NODE}"


def node_program(wall=False):
    """A hundred samples."""
    recording = recordings.Timed(wall)
    recording.compute(10, *MAIN, LOOKUP)
    recording.compute(24, *MAIN, LOOKUP, f"Builtins_FindOrderedHashMapEntry@{NODE}", f"Builtins_StringEqual@{NODE}")
    recording.compute(6, *MAIN, LOOKUP, f"Builtins_CEntry_Return1@{NODE}",
                      f"v8::internal::Runtime_AllocateInYoungGeneration()@{NODE}", SCAVENGE)
    recording.compute(15, *MAIN, f"Builtins_CEntry_Return1@{NODE}", f"v8::internal::Builtin_JsonStringify(int)@{NODE}",
                      f"memcpy@{LIBC}")
    recording.compute(8, *MAIN, SORT_BY, f"Builtins_ArrayPrototypeSort@{NODE}")
    recording.compute(4, *MAIN, SORT_BY, f"Builtins_ArrayPrototypeSort@{NODE}", "byName@[jit]@/srv/app/src/table.js:20")
    recording.compute(7, *MAIN, f"Builtins_CallApiCallback@{NODE}", "resize@/srv/app/build/addon.node")
    recording.compute(5, *START)
    recording.compute(12, *POOL, SCAVENGE, tid=WORKER)
    recording.compute(8, *POOL, f"v8::internal::compiler::PipelineImpl::Run()@{NODE}", tid=WORKER)
    recording.compute(1, *POOL, tid=WORKER)
    return recording


SUMS = {"[garbage collection]": 12, "[compilation]": 8, "[start-up]": 5, "[other]": 1}
SELF = {"lookup": 40, "main": 15, "sortBy": 8, "byName": 4, "resize": 7, **SUMS}


class ProgramView(recordings.TestCase):
    def setUp(self):
        super().setUp()
        self.use(node_program())

    def rows(self, *flags):
        return {row["name"]: row for row in self.json("report", "--view", "program", *flags)["rows"]}

    def self_times(self, *flags):
        return {name: row["self"] for name, row in self.rows(*flags).items() if row["self"]}

    def spending(self, name, *flags):
        return {expense["name"]: expense["self"] for expense in self.rows(*flags)[name]["spent_on"]}

    def test_the_runtimes_time_goes_to_its_caller_or_to_a_sum(self):
        self.assertEqual(self.self_times(), SELF)
        self.assertEqual(set(self.rows()), set(SELF))
        self.assertEqual(self.rows()["main"]["total"], 74)
        self.assertEqual(self.rows()["[compilation]"]["kind"], "runtime")
        self.assertEqual(self.rows("--by", "line")["lookup"]["line"], 7)

    def test_a_row_says_what_it_spent_on(self):
        for grouping in "function", "line":
            self.assertEqual(self.spending("lookup", "--by", grouping), {"Map.get/has": 24, "garbage collection": 6})
        text = self.text("report")
        self.assertIn("40.0% 40.0% 40 jit lookup table.js:1 Map.get/has 60%\n", text)
        self.assertIn("main main.js:1 JSON.stringify 100%\n", text)
        self.assertIn("sortBy lodash.js:1 Array.sort 100%\n", text)

    def test_which_view_is_the_default(self):
        for words in ["report"], ["report", "--tree"], ["diff", "jitscope.rec", "jitscope.rec"]:
            self.assertNotIn("Builtins_", self.text(*words))
            self.assertIn("Builtins_", self.text(*words, "--view", "machine"))
            self.assertEqual(self.json(*words)["view"], "machine")
            self.assertEqual(self.json(*words, "--view", "program")["view"], "program")
        self.assertIn(b'"view":"program"', self.sent_on()["html"].replace(b": ", b":"))
        for name in "folded", "pprof", "speedscope":
            self.assertIn(b"Builtins_", self.sent_on()[name])
            self.assertNotIn(b"Builtins_", self.sent_on("--view", "program")[name])

    def test_stacks_keep_only_the_programs_frames(self):
        self.assertEqual({";".join(stack): count for stack, count in self.stacks("--view", "program")},
                         {"main": 15, "main;lookup": 40, "main;sortBy": 8, "main;sortBy;byName": 4, "main;resize": 7,
                          **SUMS})

    def test_asking_for_a_function_of_the_runtime_shows_the_machine(self):
        for words in (["report", "--callers", "Builtins_StringEqual"], ["report", "--name", "stringequal"],
                      ["annotate", "Builtins_StringEqual"]):
            self.assertRegex(self.text(*words), r"24\.0%")
            self.assertIn("--view machine", self.refusal(*words, "--view", "program"))

    def test_without_a_runtime_the_views_are_one(self):
        self.use(recordings.request())
        self.assertEqual(self.text("report", "--view", "program"), self.text("report", "--view", "machine"))

    def test_a_runtime_with_no_named_frames_is_shown_as_it_is(self):
        recording = recordings.Timed(wall=False)
        recording.compute(9, "main@/usr/bin/php", "execute_ex@/usr/bin/php")
        self.use(recording)
        self.assertEqual(self.self_times(), {"execute_ex": 9})

    def test_a_process_without_a_runtime_keeps_its_libraries(self):
        recording = node_program()
        recording.add("sample", pid=7, tid=7, time=1, duration=3 * recordings.MILLISECOND, addresses=[0, 0],
                      ids=[recording.id_of(f"memcpy@{LIBC}"), recording.id_of("main@/bin/cat")])
        self.use(recording)
        self.assertEqual(self.self_times()["memcpy"], 3)

    def test_a_library_that_only_the_runtime_calls_is_the_runtimes(self):
        recording = node_program()
        recording.compute(3, *MAIN, f"node::Hash()@{NODE}", "hash@/lib/libany.so.3")
        recording.compute(2, *MAIN, "resize@/srv/app/build/addon.node", "scale@/lib/libvips.so.42")
        recording.compute(1, *MAIN, f"node::Call()@{NODE}", "ffi_call@/lib/libffi.so.8", "spin@/lib/libown.so.1")
        recording.compute(1, "_dl_init@/lib/ld-linux-x86-64.so.2", "construct@/lib/libany.so.3")
        self.use(recording)
        self.assertEqual(self.self_times(), {**SELF, "main": 18, "scale": 2, "spin": 1, "[start-up]": 6})

    def test_a_renamed_runtime_is_known_by_its_entry(self):
        recording = recordings.Timed(wall=False)
        recording.compute(9, "node::Start(int, char**)@/opt/tool", LOOKUP, "Builtins_JsonParse@/opt/tool")
        self.use(recording)
        self.assertEqual(self.spending("lookup"), {"JSON.parse": 9})

    def test_inlined_library_code_goes_to_its_caller(self):
        recording = recordings.Timed(wall=False)
        calls = [{"name": "java.util.ArrayList.forEach", "call_line": 4},
                 {"name": "shop.Till.lambda$add$0", "call_line": 50, "parent": 1},
                 {"name": "java.util.HashMap.get", "call_line": 5, "parent": 2}]
        add = recording.code("shop.Till.add", module="[jvm]", file="shop/Till.java", from_memory=1, inline_calls=calls,
                             lines=[{"offset": offset, "line": 9, "call": offset} for offset in range(4)])
        for offset in range(4):
            recording.add("sample", tid=recordings.PID, duration=(offset + 1) * recordings.MILLISECOND,
                          ids=[add // recordings.SLOT, recording.id_of(f"JavaMain@{JVM}")], addresses=[offset, 0])
        recording.clocks[0] = recording.time
        self.use(recording)
        self.assertEqual(self.self_times(), {"shop.Till.add": 3, "shop.Till.lambda$add$0": 7})
        self.assertEqual(self.spending("shop.Till.add"), {"ArrayList.forEach": 2})
        self.assertEqual(self.spending("shop.Till.lambda$add$0"), {"HashMap.get": 4})
        self.assertEqual({(row["name"], row["line"]): row["self"] for row in
                          self.json("report", "--view", "program", "--by", "line")["rows"]},
                         {("shop.Till.add", 9): 1, ("shop.Till.add", 4): 2,
                          ("shop.Till.lambda$add$0", 9): 3, ("shop.Till.lambda$add$0", 5): 4})

    def test_a_standard_module_that_is_run_is_the_program(self):
        recording = recordings.Timed(wall=False)
        start = f"Py_RunMain@{PYTHON}", "_run_code@[jit]@<frozen runpy>:88"
        recording.compute(60, *start, f"main@[jit]@{STANDARD}/json/tool.py:7", f"builtin_sorted@{PYTHON}")
        recording.compute(1, f"Py_RunMain@{PYTHON}", f"hook@[jit]@{STANDARD}/site-packages/hook.py:1")
        self.use(recording)
        self.assertEqual(self.self_times(), {"main": 60, "hook": 1})
        self.assertEqual(self.spending("main"), {"sorted": 60})
        recording.compute(9, *start, "work@[jit]@/srv/app.py:2", f"dumps@[jit]@{STANDARD}/json/__init__.py:7")
        self.use(recording)
        self.assertEqual(self.self_times(), {"[other]": 60, "work": 9, "hook": 1})
        self.assertEqual(self.spending("work"), {"json.dumps": 9})

    def test_methods_that_the_standard_library_generates_are_its_own(self):
        recording = recordings.Timed(wall=False)
        for name in "<lambda>", "__create_fn__.<locals>.__init__", "typed":
            recording.compute(2, f"Py_RunMain@{PYTHON}", "work@[jit]@/srv/app.py:2", f"{name}@[jit]@<string>:1")
        self.use(recording)
        self.assertEqual(self.self_times(), {"work": 4, "typed": 2})

    def test_many_stacks_without_callers_are_not_summed(self):
        for count, name in (2, "[other]"), (50, "hash"):
            recording = node_program()
            recording.add("sample", tid=WORKER, time=1, duration=count * recordings.MILLISECOND, cut_short=1,
                          ids=[recording.id_of(f"hash@{NODE}")], addresses=[0])
            self.use(recording)
            self.assertEqual(self.self_times()[name], count + SELF.get(name, 0))

    def test_a_wait_is_charged_and_still_listed(self):
        recording = node_program(wall=True)
        recording.wait(60, *MAIN, LOOKUP, "readSync@[jit]@node:fs:700", f"read@{LIBC}", call="read")
        self.use(recording)
        self.assertEqual(self.spending("lookup")["waiting: read"], 60)
        self.assertIn("0.060 1 read lookup table.js:7", self.text("report"))
        self.assertEqual(self.self_times("--from", "0.1", "--to", "0.11"), {"lookup": 10})

    def test_files_folders_and_packages(self):
        for flags, names in ((["--file", "table.js"], {"lookup", "byName"}), (["--file", "src/"], {"lookup", "byName"}),
                             (["--file", "/srv/app/src", "--file", "main.js"], {"lookup", "byName", "main"}),
                             (["--file", "src", "--name", "look"], {"lookup"}), (["--file", "addon.node"], {"resize"}),
                             (["--package", "lodash"], {"sortBy"})):
            self.assertEqual(self.self_times(*flags), {name: SELF[name] for name in names}, flags)
        for flags in ["--file", "able.js"], ["--file", "/app/src"], ["--file", ""], ["--package", "lod"]:
            self.assertIn("no function is in a", self.refusal("report", *flags))

    def test_folding(self):
        folded = {**SELF, "main": 23}
        del folded["sortBy"]
        for flags in ["--fold-dependencies"], ["--fold", "lodash"], ["--fold", "node_modules/"]:
            self.assertEqual(self.self_times(*flags), folded, flags)
            self.assertEqual(self.json("report", *flags)["view"], "program")
        self.assertEqual(self.spending("main", "--fold-dependencies"), {"JSON.stringify": 15, "lodash: sortBy": 8})
        self.assertEqual(self.spending("[other]", "--fold", "/srv/app"), {"/srv/app": 74})
        self.assertIn("no function is in a", self.refusal("report", "--fold", "express"))
        self.assertIn("for --view program", self.refusal("report", "--fold", "lodash", "--view", "machine", status=2))

    def test_the_dependencies_of_python_and_java(self):
        recording = recordings.Timed(wall=False)
        work, main = (f"Py_RunMain@{PYTHON}", "work@[jit]@/srv/app.py:2"), f"JavaMain@{JVM}"
        recording.compute(3, *work, "load@[jit]@/venv/lib/python3.13/site-packages/yaml/main.py:1")
        recording.compute(2, *work, "add@/venv/lib/python3.13/site-packages/numpy/core/umath.so")
        recording.compute(1, *work, "wraps@[jit]@/usr/lib/python3/dist-packages/six.py:1")
        launch = main, "org.springframework.boot.loader.JarLauncher.main@[jvm]", "com.shop.web.App.main@[jvm]"
        recording.compute(5, *launch, "com.shop.Till.add@[jvm]", "com.google.gson.Gson.toJson@[jvm]")
        self.use(recording)
        self.assertEqual(self.self_times("--fold-dependencies"), {"work": 6, "com.shop.Till.add": 5})
        self.assertEqual(self.spending("work", "--fold-dependencies"),
                         {"yaml: load": 3, "numpy: add": 2, "six: wraps": 1})
        self.assertEqual(self.spending("com.shop.Till.add", "--fold-dependencies"), {"com.google: Gson.toJson": 5})
        for package, name in ("numpy.core", "add"), ("six", "wraps"), ("com.google", "com.google.gson.Gson.toJson"):
            self.assertEqual(set(self.rows("--package", package)), {name})

    def test_a_pattern_is_not_given_away_as_an_expense(self):
        recording = node_program()
        recording.compute(5, *MAIN, f"RegExp:{recordings.SECRET}@[jit]")
        self.use(recording)
        self.assertEqual(self.spending("main")["RegExp"], 5)
        self.assert_no_secret()


harness.main()
