"""The pages that the browser tests use. page/ has the steps, in a file for each subject."""
import json
from pathlib import Path

import harness
import recordings
from recordings import LIBC, SLOT, WORKER

NODE = "/usr/bin/node"
START_UP = ["_start", f"__libc_start_main@{LIBC}", *(f"node::Step{i}(int)@{NODE}" for i in range(12))]
JAVA_PACKAGE = "com.example.billing.invoices.rendering"
BUSY_SCRIPT = """function busy() {
  for (let i = 0; i < 1e5; i++) JSON.stringify([i]);
}
while (process.cpuUsage().user < 8e5) busy();
"""


def deep():
    """Below 14 frames of start-up and 40 of the program, a wide function and a very narrow one."""
    recording = recordings.Timed(wall=False)
    trunk = [*START_UP, *(f"level{i}@[jit]@src/trunk.js:{i + 2}" for i in range(40))]
    recording.compute(1500, *trunk, "wide@[jit]@src/leaves.js:5")
    recording.compute(499, *START_UP, "shallow@[jit]@src/shallow.js:5")
    recording.compute(1, *trunk, "needle@[jit]@lib/haystack.js:9", "needleCallee@[jit]")
    return recording


def names():
    return recordings.flat({
        (f"{JAVA_PACKAGE}.InvoiceRenderer.renderLineItems", "InvoiceRenderer.java", 10): 400,
        ("countPrimesBelowLimit", "primes.js", 3): 300,
        ("(anonymous)", "jobs.js", 7): 150,
        (f"{JAVA_PACKAGE}.AbstractPaginatedDocumentLayoutStrategyFactory$Builder.build", "Layout.java", 1): 70,
        "ns::inner::Map<int, ns::Key>::operator==(ns::inner::Map<int, ns::Key> const&) const": 50,
        **{f"filler{i}": 1 for i in range(30)}})


def recursive():
    recording = recordings.Timed(wall=False)
    recording.compute(10, "main", "walk")
    recording.compute(50, "main", "walk", "walk", "visit", "walk")
    recording.compute(20, "main", "walk", "visit", "walk", "leaf")
    recording.compute(20, "other", "walk", "walk", "leaf")
    return recording


def lineless(folder):
    """`main` has no line data, `work` has it for a part of its code, and `square` lacks even its own line."""
    recording = recordings.Recording()
    recording.source(folder / "app.js", recordings.SOURCE.encode())
    recording.sample(10, recording.code("main", file="app.js", line=1))
    work = recording.code("work", file="app.js", line=5, lines=[{"offset": 8, "line": 7}])
    recording.sample(30, work)
    recording.sample(20, work + 8)
    recording.sample(5, recording.code("nowhere"))
    recording.sample(3, recording.code("square", file="app.js"))
    recording.sample(2, recording.code("unread", file="unread.js", line=1, lines=[{"line": 1}]))
    (folder / "unread.js").write_text("const unread = () => 1;\n")
    return recording


def inlined():
    """A long function whose own hot instruction is far from that of the function it inlined."""
    recording = recordings.Recording()
    outer = recording.code("outer", file="a.js", line=1, code=b"\x90" * 250,
                           inline_calls=[{"name": "inner", "line": 10, "call_line": 3}],
                           lines=[{"line": 2}, {"offset": 200, "line": 11, "call": 1}, {"offset": 210, "line": 4}])
    recording.sample(80, outer + 5)
    recording.sample(20, outer + 204)
    recording.sample(90, recording.code("outer", file="a.js", line=1, tier="without bytes"))
    return recording


def scripted(folder, stringify=60):
    """A script under node, which calls JSON.stringify in the first second, and Map.get in the next."""
    recording = recordings.Timed(wall=False)
    recording.source(folder / "app.js", recordings.SOURCE.encode())
    work = recording.code("work", time=0, file="app.js", line=5, code=b"\x90" + recordings.call(1, SLOT * 99) + b"\xc3",
                          lines=[{"line": 6}, {"offset": 1, "line": 8}])

    def sample(count, offset, callee=None, tid=recordings.PID):
        ids = [recording.id_of(f"{callee}@{NODE}")] if callee else []
        for _ in range(count):
            recording.clocks[tid] += recordings.MILLISECOND
            recording.add("sample", time=recording.clocks[tid], duration=recordings.MILLISECOND, tid=tid,
                          ids=[*ids, 0, recording.id_of(START_UP[-1])], addresses=[0] * len(ids) + [work + offset, 0])

    sample(10, 0)
    sample(stringify, 5, "Builtins_JsonStringify")
    recording.clocks[recordings.PID] = 1000 * recordings.MILLISECOND
    sample(25, 5, "Builtins_MapPrototypeGet")
    sample(5, 5, "Builtins_JsonParse", tid=WORKER)
    recording.compute(100, f"v8::internal::Heap::CollectGarbage()@{NODE}", tid=WORKER)
    return recording


def crowded():
    recording = recordings.Timed(wall=False)
    for tid in range(1000, 1020):
        recording.compute(50, "spin", tid=tid)
    return recording


def recompiled():
    recording = recordings.Recording()
    for name in "stable", "unstable", "unstable", "unstable":
        recording.code(name)
    return recording


def calling(parse):
    recording = recordings.Timed(wall=False)
    recording.compute(parse, "main", "load@@load.c:4", "parse@@parse.c:7")
    recording.compute(100, "main", "reload", "parse@@parse.c:7")
    recording.compute(100, "main", "load@@load.c:4")
    return recording


def namesakes(anonymous, named):
    return recordings.flat({("named", "jobs.js", 40): named,
                            **{("(anonymous)", "jobs.js", line): count for line, count in anonymous.items()}})


class TestCase(recordings.TestCase):
    def page(self, name, *words):
        self.jitscope(*words, "--format", "html", "-o", f"{name}.html")
        return recordings.page_data((self.dir / f"{name}.html").read_bytes())

    def diff(self, name, old, new):
        self.use(old, "old.rec")
        self.use(new, "new.rec")
        self.page(name, "diff", "old.rec", "new.rec")

    def write_pages(self):
        (self.dir / "app.proftext").write_text(recordings.DEMO_PROFILE)
        self.page("demo", "report", "--profdata", "app.proftext")
        self.page("no-source", "report", "--no-source")
        self.page("filtered", "report", "--name", "square", "--from", 1)
        self.jitscope("report", "--format", "speedscope", "-o", "speedscope.json")
        (self.dir / "names.json").write_text(json.dumps(recordings.SHOWN_NAMES))
        for name, recording in {
                "hostile": recordings.hostile(), "recompiled": recompiled(), "names": names(), "crowded": crowded(),
                "untimed": recordings.flat({"faulting": 28}, frequency=0, period=4), "recursive": recursive(),
                "inlined": inlined(), "program": scripted(self.dir)}.items():
            self.use(recording)
            self.page(name, "report")
        self.page("machine", "report", "--view", "machine")
        self.use(lineless(self.dir))
        self.page("lineless", "report", "--source-dir", ".")
        self.use(deep())
        self.page("deep", "report", "--view", "machine")
        waiting = recordings.add_pool(recordings.request(), 4, 1000, "sleeper")
        for i in range(40):
            waiting.spend(0.001, "user", "main", f"brief{i}", tid=WORKER)
        self.use(waiting)
        self.page("wall-long", "report")
        self.use(recordings.add_pool(recordings.request(), 4, 1000, "sleeper"))
        self.page("wall", "report")
        self.page("cpu", "report", "--time", "cpu")
        self.diff("diff", recordings.flat({"slower": 200, "steady": 290, "faster": 400, "gone": 50}),
                  recordings.flat({"slower": 600, "steady": 300, "faster": 100}))
        self.diff("wall-diff", recordings.waiting_for(1000), recordings.waiting_for(2000))
        self.diff("calls-diff", calling(100), calling(400))
        self.diff("unsure-diff", namesakes({3: 500, 5: 100}, 100), namesakes({14: 100, 17: 300, 23: 600}, 200))
        self.diff("names-diff", names(), names())
        self.diff("program-diff", scripted(self.dir), scripted(self.dir, 600))
        self.diff("hostile-diff", recordings.hostile(), recordings.hostile())
        self.record(*recordings.MINIJIT, flags=["-o", "minijit.rec"])
        self.page("minijit", "report", "minijit.rec")

    def write_node_pages(self):
        (self.dir / "busy.js").write_text(BUSY_SCRIPT)
        self.record("node", "--jitless", "busy.js", flags=["-o", "node.rec"])
        self.page("node", "report", "node.rec")
        self.page("node-machine", "report", "node.rec", "--view", "machine")

    def use_pages(self, browser, *left_out):
        self.write_pages()
        self.write_node_pages()
        folder = Path(__file__).with_name("page")
        subjects = sorted({file.name.split(".")[0] for file in folder.glob("*.test.js")} - set(left_out))
        self.call("node", folder / "run.js", browser, *subjects, timeout=290,
                  env={"NODE_PATH": harness.DEPS / "npm/node_modules"})
