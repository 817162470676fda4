"""What the tests of HotSpot's reader share: the JDKs, the programs, and the checks of each."""
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import harness

PROGRAMS = Path(__file__).resolve().parent / "programs"
SAMPLERS = "perf", "timer"
# Each method of Callers keeps a frame of its own, and two stay interpreted.
CALLERS_FLAGS = [f"-XX:CompileCommand={command}" for command in
                 ("quiet", "exclude,Callers::round", "exclude,Callers::interpreted", "dontinline,Callers::*")]


def tool(name, version=None):
    """Without a version, the system's."""
    return harness.DEPS / f"jdk-{version}/bin/{name}" if version else shutil.which(name)


def is_right_caller(caller, callee):
    """By the source of Callers.java."""
    callers = {"Callers.main": "call_stub", "Callers.round": "Callers.main", "Callers.fail": "Callers.doThrow",
               "Callers.interpreted": "Callers.doAdapters", "itable stub": "Callers.doInterface"}
    if callee.endswith((".area", ".volume")):
        return caller == ("Callers.doInterface" if callee.endswith(".area") else "Callers.doVirtual")
    if callee.startswith("Callers.do"):
        return caller == "Callers.round"
    return not caller.startswith("Callers") or callers.get(callee, caller) == caller


class JavaTest(harness.TestCase):
    classes: str

    @classmethod
    def setUpClass(cls):
        cls.classes = tempfile.mkdtemp(prefix="jitscope-test-")
        cls.addClassCleanup(shutil.rmtree, cls.classes)
        subprocess.run([tool("javac", 8), "-J-XX:TieredStopAtLevel=1", "-d", cls.classes, *PROGRAMS.glob("*.java")],
                       check=True)

    def java(self, *arguments, version=None):
        """Without -Xbatch, how soon the code is compiled depends on the machine's load."""
        return [str(word) for word in (tool("java", version), "-Xbatch", "-cp", self.classes, *arguments)]

    def start(self, *command):
        process = self.enterContext(subprocess.Popen(command, cwd=self.dir, text=True, stdin=subprocess.PIPE,
                                                     stdout=subprocess.PIPE))
        # A JVM that is killed outright leaves its counters in /tmp.
        self.addCleanup(process.terminate)
        return process

    def rows(self, *flags):
        return {row["name"]: row for row in self.report(*flags)["rows"]}

    def notes(self):
        return " ".join(self.report()["notes"])

    def stacks_in(self, name):
        return [(stack, count) for stack, count in self.stacks() if name in stack]

    def assert_nearly_all(self, stacks, holds, share=0.98):
        total = sum(count for _, count in stacks)
        others = [(stack, count) for stack, count in stacks if not holds(stack)]
        self.assertGreater(total, 30)
        self.assertLessEqual(sum(count for _, count in others), (1 - share) * total + 1, others[:5])

    def assert_whole_and_named(self):
        """The stacks with a frame of the JVM's generated code, or one that has no name."""
        generated = {name for name, row in self.rows().items() if row["module"] == "[jvm]"} | {"[unknown]"}
        stacks = [(stack, count) for stack, count in self.stacks() if generated & set(stack)]
        self.assert_nearly_all(stacks, lambda stack: not {"[cut short]", "[unknown]"} & set(stack))

    def assert_split(self, output, points=5):
        """Compares functions and lines with what Split printed."""
        spent = dict(zip(("first", "second", "third"), map(int, output.split())))
        source = (PROGRAMS / "Split.java").read_text().split("\n")
        rows = self.rows()
        self.assertLessEqual({f"Split.{name}" for name in spent}, set(rows), self.notes())
        functions = Counter({name: rows[f"Split.{name}"]["self"] for name in spent})
        lines = Counter()
        for row in self.report("--by", "line")["rows"]:
            if row["file"] == "Split.java":
                lines[source[row["line"] - 1].partition("// ")[2]] += row["self"]
        for counts in functions, lines:
            for name in spent:
                self.assertAlmostEqual(100 * counts[name] / functions.total(), 100 * spent[name] / sum(spent.values()),
                                       delta=points, msg=f"{counts} against {spent}")

    def check_callers(self, *flags, version=None, sampler="perf"):
        self.record(*self.java(*CALLERS_FLAGS, *flags, "Callers", 400, version=version),
                    flags=["-F", 2000, "--sampler", sampler])
        self.assert_whole_and_named()
        self.assert_nearly_all(self.stacks_in("Callers.main"),
                               lambda stack: all(map(is_right_caller, stack, stack[1:])), share=0.995)

    def check_virtual_threads(self, *flags, version, sampler="perf"):
        rounds = 40 if "-Xint" in flags else 400
        self.record(*self.java(*flags, "Virtual", rounds, version=version), flags=["-F", 2000, "--sampler", sampler])
        self.assert_nearly_all(self.stacks_in("Virtual.work"), lambda stack: (
            stack.count("Virtual.descend") == 61 and stack.count("Virtual.task") == 1 and
            stack.count("jdk.internal.vm.Continuation.enterSpecial") == 1 and "call_stub" in stack), share=0.95)
