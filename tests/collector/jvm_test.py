"""The JVM agent: under `jitscope run`, alone, and loaded into a JVM that is running."""
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import harness
from profiles import COLLECTORS, SOURCES, ProfileTest, marked_lines

AGENT = COLLECTORS / "libjitscope-jvm.so"
# Without -Xbatch, how soon the code is compiled depends on the machine's load.
JAVA = ["java", "-Xbatch", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


class JvmTest(ProfileTest):
    @classmethod
    def setUpClass(cls):
        cls.classes = tempfile.mkdtemp(prefix="jitscope-test-")
        cls.addClassCleanup(shutil.rmtree, cls.classes)
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", cls.classes, *SOURCES.glob("*.java")], check=True)

    def java(self, *arguments):
        return [*JAVA, "-cp", self.classes, *map(str, arguments)]

    def start(self, *command):
        """Returns once the program has done its work and printed the JVM's pid, with that pid."""
        process = self.enterContext(subprocess.Popen(command, cwd=self.dir, text=True, stdin=subprocess.PIPE,
                                                     stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        return process, int(process.stdout.readline())

    def take_perf_files(self, pid):
        self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
        return Path(f"/tmp/perf-{pid}.map").read_text()

    @harness.counts_samples
    def test_beside_the_reader_it_doubles_nothing_and_all_survives_a_kill(self):
        recorder, pid = self.start(harness.JITSCOPE, "run", "-F", "2000", "--",
                                   *self.java("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Shares::outer",
                                              "-XX:CompileCommand=inline,Shares::middle",
                                              "-XX:CompileCommand=inline,Shares::innermost", f"-agentpath:{AGENT}",
                                              "Shares", 1000, "wait"))
        self.call("kill", "-KILL", pid)
        self.assert_status(recorder.wait(), -9)
        self.assertFalse(Path(f"/tmp/perf-{pid}.map").exists())
        self.assert_named()
        self.assert_shares(self.line_samples("Shares.java"), marked_lines(SOURCES / "Shares.java"), points=7)
        rows = self.rows()
        self.assertGreater(rows["Shares.innermost"]["inlined_self"], rows["Shares.innermost"]["self"] / 2)
        stacks = [(stack, count) for stack, count in self.stacks() if stack[-1] == "Shares.innermost"]
        self.assertEqual(max(stacks, key=lambda item: item[1])[0][-4:],
                         ["Shares.drive", "Shares.outer", "Shares.middle", "Shares.innermost"])
        whole = sum(count for stack, count in stacks if "JavaMain" in stack and "call_stub" in stack)
        self.assertGreater(whole, 0.95 * sum(count for _, count in stacks))
        events = self.events()
        self.assertRegex(events, r"\bInterpreter\b")
        self.assertRegex(events, r"Shares\.outer .*libjitscope\)\n( {12}.*\n)*?.*Shares\.java:4 in Shares\.innermost")
        self.assertRegex(events, r"java\.lang\.String\.hashCode(.*\n)+?.*java/lang/String\.java:\d+")

    def test_unloads(self):
        self.record(*self.java(f"-agentpath:{AGENT}", "Unloading"))
        self.assertRegex(self.events(), r"unload .*Unloading\$Guest\.stir")

    def test_given_twice_it_reports_once(self):
        self.record(*self.java(f"-agentpath:{AGENT}", f"-agentpath:{AGENT}", "Shares", 1))
        self.assertEqual(len(re.findall(r" call_stub +\((?!.*VM memory)", self.events())), 1)

    @harness.counts_samples
    def test_alone_it_feeds_perf(self):
        environment = {"JITDUMPDIR": self.dir, "HOME": self.dir}
        result = self.call("perf", "record", "-N", "-o", "perf.data", "-k1", "-e", "cpu-clock:u", "-F", 500,
                           *self.java(f"-agentpath:{AGENT}", "Shares", 200), env=environment)
        self.assertRegex(self.take_perf_files(int(result.stdout)), r"(?m) Shares\.outer$")
        self.call("perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data", env=environment)
        report = self.call("perf", "report", "-i", "jit.data", "--stdio", "--sort", "dso,sym", env=environment)
        self.assertRegex(report.stdout, r"jitted-\S+ +\[\.\] Shares\.")

    def test_loaded_late_it_reports_what_is_there(self):
        jvm, pid = self.start("env", f"JITDUMPDIR={self.dir}", *self.java("-XX:+UsePerfData", "Shares", 100, "wait"))
        self.call("jcmd", pid, "JVMTI.agent_load", AGENT)
        names = set(re.findall(r"(?m)^\S+ \S+ (.*)", self.take_perf_files(pid)))
        self.assertLessEqual({"Shares.outer", "Interpreter", "call_stub"}, names)
        jvm.stdin.close()
        self.assert_status(jvm.wait(), 0)
        # Old code has scopes only at safepoints, of which the first is often in a method from another file.
        events = self.call(harness.JITSCOPE, "events", next(self.dir.rglob(f"jit-{pid}.dump"))).stdout
        firsts = re.findall(r"(?m) (java\.[\w.]+)[\w$]*\.[\w<>$]+ +\(.*\n +\+0x0 +(\S+\.java)", events)
        self.assertGreater(len(firsts), 20)
        self.assertEqual([(name, file) for name, file in firsts if file != name.replace(".", "/") + ".java"], [])


if __name__ == "__main__":
    harness.main()
