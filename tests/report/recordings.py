"""Exact recordings for the tests of reports."""
import base64
import gzip
import json
import re
import subprocess
import zlib
from collections import Counter

import harness

MILLISECOND = 1_000_000
PID = 100
WORKER = 101
SLOT = 0x1000
X86_64, AARCH64 = 62, 183
SECRET = "hunter2"
LIBC = "/lib/libc.so.6"
IS_KERNEL = 1 << 5
STATES = ["user", "kernel", "runnable", "waiting"]
MARK_MODULES = {"kernel": "[kernel]", "runnable": "[off CPU]", "waiting": "[off CPU]", "not sampled": "[not sampled]"}

MINIJIT = [harness.BUILD / "minijit", harness.ROOT / "examples/minijit/fib.mini"]

HOSTILE_NAMES = [b"</script><script>document.title='broken'</script>", b"<img src=x onerror=\"alert('x')\">",
                 b"semi;colon 12", b"\x1b[31mred\x07", b"bad\xff\xfeutf8", b"two\nlines", "漢字の関数".encode()]
SHOWN_NAMES = ["</script><script>document.title='broken'</script>", "<img src=x onerror=\"alert('x')\">",
               "semi;colon 12", r"\x1b[31mred\x07", r"bad\xff\xfeutf8", r"two\x0alines", "漢字の関数"]

SOURCE = """function main() {
\tparse();
\twork();
}
function work() {
\tlet secret = 0;
\tsecret += square(secret);
\tparse();
}
function square(x) {
\treturn x * x;
}
"""


def encode(value):
    if isinstance(value, (str, bytes)):
        return (value.encode() if isinstance(value, str) else value).hex()
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return [encode(item) for item in value] if isinstance(value, list) else value


class Recording:
    """Each step comes a millisecond after the one before."""

    def __init__(self, command="demo app.js", frequency=1000, machine=X86_64, period=0):
        """With no frequency, samples count events, of which a usual one has `period`."""
        self.head = {"command": command, "frequency": frequency, "machine": machine,
                     "period": 10 ** 9 // frequency if frequency else period}
        self.steps = []
        self.time = 0
        self.last_id = 0
        self.add("thread", tid=PID, name="main-thread")
        self.add("thread", tid=WORKER, name="worker")

    def add(self, kind, **fields):
        self.time += MILLISECOND
        self.steps.append({"kind": kind, "time": self.time, "pid": PID, **fields})

    def wait_until(self, seconds):
        self.time = int(seconds * 1000) * MILLISECOND

    def load(self, kind, name, **fields):
        """Returns the address, which is the id times SLOT unless another is given."""
        self.last_id += 1
        fields = {"address": self.last_id * SLOT, "size": len(fields.get("code", bytes(16))), **fields}
        self.add(kind, name=name, **fields)
        return fields["address"]

    def code(self, name, **fields):
        return self.load("code", name, **fields)

    def sample(self, count, *addresses, tid=PID, cut_short=False):
        """The addresses go from the root to the leaf."""
        measure = {"duration": round(count * self.head["period"])} if self.head["frequency"] else {"events": count}
        self.add("sample", **measure, addresses=list(addresses[::-1]), tid=tid, cut_short=int(cut_short))

    def source(self, path, content):
        path.write_bytes(content)
        self.add("source", file=path.name, path=str(path), size=len(content), crc32=zlib.crc32(content))

    def write(self, path):
        description = encode({**self.head, "duration": self.time + MILLISECOND, "steps": self.steps})
        with open(path, "w+b") as output:
            subprocess.run([harness.PROGRAMS / "write_recording"], input=json.dumps(description).encode(),
                           stdout=output, check=True)


class Timed(Recording):
    """Each thread goes from one state to the next. A frame is "NAME", "NAME@MODULE" or "NAME@MODULE@FILE:LINE"."""

    def __init__(self, wall=True, user=0, system=0):
        """`user` and `system` are the kernel's count, in milliseconds."""
        super().__init__()
        self.head.update(has_waits=int(wall), user=user * MILLISECOND, system=system * MILLISECOND)
        self.ids = {}
        self.clocks = Counter()

    def id_of(self, frame):
        if frame not in self.ids:
            name, module, place = (frame.split("@") + ["", ""])[:3]
            file, _, line = place.rpartition(":")
            fields = {"module": module or "/bin/app", "from_binary": 1, "pid": 0}
            if name.startswith("[") or module == "[kernel.kallsyms]":
                fields.update(module=module or MARK_MODULES[name.strip("[]").split(":")[0]], flags=IS_KERNEL)
            elif module in ("[jvm]", "[jit]"):
                fields = {"module": module, "from_memory": 1}
            if file:
                fields.update(file=file, line=1, lines=[{"line": int(line)}])
            self.ids[frame] = self.code(name, time=0, **fields) // SLOT
        return self.ids[frame]

    def spend(self, milliseconds, state, *frames, tid=PID):
        """The frames go from the root to the leaf."""
        duration = round(milliseconds * MILLISECOND)
        self.clocks[tid] += duration
        self.add("sample", time=self.clocks[tid], duration=duration, state=STATES.index(state), tid=tid,
                 ids=[self.id_of(frame) for frame in frames[::-1]], addresses=[0] * len(frames))

    def compute(self, milliseconds, *frames, tid=PID):
        for _ in range(milliseconds):
            self.spend(1, "user", *frames, tid=tid)

    def wait(self, milliseconds, *frames, call="futex", tid=PID):
        self.spend(milliseconds, "waiting", *frames, f"[waiting: {call}]", tid=tid)

    def write(self, path):
        self.time = max(self.clocks.values()) - MILLISECOND
        super().write(path)


def request(wall=True):
    """One second: 100 ms computing, 200 ms in the kernel, 100 ms runnable, and 600 ms in one wait."""
    recording = Timed(wall, user=100, system=200)
    recording.compute(100, "main", "compute")
    for _ in range(200):
        recording.spend(1, "kernel", "main", "copy", f"read@{LIBC}", "[kernel: read]")
    if wall:
        recording.spend(100, "runnable", "main", "compute", "[runnable]")
        recording.wait(600, "main", "fetch@@app.c:7", f"poll@{LIBC}", call="poll")
    recording.clocks[PID] = 1000 * MILLISECOND
    return recording


def waiting_for(milliseconds):
    """Waits for so long at once, and then again in a hundred parts."""
    recording = Timed()
    recording.wait(milliseconds, "once")
    for _ in range(100):
        recording.wait(milliseconds / 100, "often", call="read")
    return recording


def add_pool(recording, count, milliseconds, *frames, call="futex", first_tid=1000):
    for tid in range(first_tid, first_tid + count):
        recording.wait(milliseconds, *frames, call=call, tid=tid)
    return recording


def call(source, target):
    """An x86 call instruction at `source`."""
    return b"\xe8" + (target - source - 5).to_bytes(4, "little", signed=True)


def demo(folder, source=SOURCE.encode()):
    """A hundred samples: 30 in the first second, and 70 in the next, after `work` has been optimised."""
    recording = Recording()
    recording.source(folder / "app.js", source)
    in_app = {"file": "app.js", "module": "engine"}
    parse = recording.code("parse", module="library")
    main = recording.code("main", line=1, lines=[{"offset": 0, "line": 2}, {"offset": 8, "line": 3}], **in_app)
    slow = recording.code("work", line=5, tier="baseline", code=b"\x90\x90\xc3", lines=[{"line": 6}], **in_app)
    recording.sample(10, main, parse)
    recording.sample(20, main + 8, slow)
    recording.wait_until(1)
    recording.add("unload", id=slow // SLOT)
    # xor eax, eax; imul eax, eax; call parse; jmp to the imul
    code = b"\x31\xc0\x0f\xaf\xc0" + call(slow + SLOT + 5, parse) + b"\xeb\xf6"
    fast = recording.code("work", line=5, tier="optimised", code=code, **in_app,
                          inline_calls=[{"name": "square", "line": 10, "call_line": 7}],
                          lines=[{"line": 6}, {"offset": 2, "line": 11, "call": 1}, {"offset": 5, "line": 8}])
    recording.sample(15, main + 8, fast)
    recording.sample(40, main + 8, fast + 2)
    recording.sample(8, main + 8, fast + 9, parse)
    recording.sample(4, parse, parse, parse, tid=WORKER)
    recording.sample(3, parse, tid=WORKER, cut_short=True)
    recording.add("note", note="The demo has a note.")
    return recording


DEMO_STACKS = {"main;parse": 10, "main;work": 35, "main;work;square": 40, "main;work;parse": 8,
               "parse;parse;parse": 4, "[cut short];parse": 3}

# A text profile: `work` has two sites of indirect calls, and one of sizes.
DEMO_PROFILE = "\n".join(":ir :entry_first work 1 1 1234 2 0 2 2 parse:50 square:10 1 parse:40 1 1 2 17:6 8:2".split())


def page_data(page):
    """The unpacked data, and after it the listings."""
    return b"".join(gzip.decompress(base64.b64decode(part)) for part in re.findall(b'octet-stream">([^<]*)', page))


def hostile():
    recording = Recording(command=HOSTILE_NAMES[0] + HOSTILE_NAMES[3])
    recording.add("thread", tid=PID, name=HOSTILE_NAMES[3])
    recording.add("note", note=HOSTILE_NAMES[1] + HOSTILE_NAMES[3])
    for count, name in enumerate(HOSTILE_NAMES, 1):
        address = recording.code(name, module=name, file=name, tier=name, line=1, code=b"\xc3", lines=[{"line": 1}])
        recording.sample(count, address)
    return recording


def flat(counts, **options):
    """One function for each name, or for each (name, file, line)."""
    recording = Recording(**options)
    for key, count in counts.items():
        name, file, line = key if isinstance(key, tuple) else (key, None, 0)
        recording.sample(count, recording.code(name, file=file, line=line))
    return recording


class TestCase(harness.TestCase):
    """Starts with the demo as the default recording."""

    def setUp(self):
        super().setUp()
        self.use(demo(self.dir))

    def use(self, recording, name="jitscope.rec"):
        recording.write(self.dir / name)

    def jitscope(self, *words, **options):
        options["env"] = {"COLUMNS": "", **options.get("env", {})}
        return self.call(harness.JITSCOPE, *words, **options)

    def text(self, *words):
        """The output, with each run of spaces made one."""
        return "".join(" ".join(line.split()) + "\n" for line in self.jitscope(*words).stdout.splitlines())

    def json(self, *words):
        return json.loads(self.jitscope(*words, "--format", "json").stdout)

    def refusal(self, *words, status=1):
        result = self.jitscope(*words, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def sent_on(self, *flags, page_flags=()):
        """The unpacked bytes of each output that is made to be sent on."""
        def output(*words):
            return self.jitscope(*words, *flags, text=False).stdout

        return {"html": page_data(output("report", "--format", "html", *page_flags)),
                "diff": page_data(output("diff", "jitscope.rec", "jitscope.rec", "--format", "html")),
                "pprof": gzip.decompress(output("report", "--format", "pprof")),
                "speedscope": output("report", "--format", "speedscope"),
                "folded": output("report", "--format", "folded")}

    def assert_no_secret(self, *page_flags):
        for name, output in self.sent_on(page_flags=page_flags).items():
            self.assertEqual(re.findall(b".{0,40}" + SECRET[:5].encode(), output), [], name)

    def shown_command(self):
        return json.loads(self.jitscope("report", "--format", "speedscope").stdout)["name"]
