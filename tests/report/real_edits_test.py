"""`jitscope diff` of real programs, each with a function put before two others, of which one then does more."""
import json
import sys

import harness

JAVASCRIPT = "const jobs = [];\n%sfor (let k = 0; k < 20; k++) for (const job of jobs) job(1e6);\n"
ARROW = "jobs.push(n => { let s = 0; for (let i = 0; i < n * %d; i++) s = (s * %d + i) | 0; return s; });\n"
JAVA = """public class App { public static void main(String[] words) {
var jobs = new java.util.ArrayList<java.util.function.LongUnaryOperator>();
%sfor (int k = 0; k < 20; k++) for (var job : jobs) if (job.applyAsLong(1000000) == 1) return; } }
"""
JAVA_LAMBDA = "jobs.add(n -> { long s = 1; for (long i = 0; i < n * %d; i++) s = s * %d + (s >> 7); return s; });\n"
PYTHON = "jobs = []\n%sfor job in jobs:\n    job(500000)\n"
PYTHON_LAMBDA = "jobs.append(lambda n: sum(i for i in range(n * %d) if i != %d))\n"
CXX = "template <class F> void run(F job) { job(20000000); }\nint main() {\n%s}\n"
CXX_LAMBDA = "run([](long n) { volatile long s = 1; for (long i = 0; i < n * %d; i++) s = s * %d; });\n"


class RealEdits(harness.TestCase):
    def check(self, file, frame, function, name, command, build=()):
        for version, jobs in ("old", [(2, 3), (2, 5)]), ("new", [(2, 7), (2, 3), (8, 5)]):
            folder = self.dir / version
            folder.mkdir()
            (folder / file).write_text(frame % "".join(function % job for job in jobs))
            if build:
                self.call(*build, cwd=folder)
            self.record(*command, cwd=folder)
        report = self.call(harness.JITSCOPE, "diff", "old/jitscope.rec", "new/jitscope.rec", "--format", "json")
        first = frame.partition("%s")[0].count("\n") + 1
        rows = {row["line"] - first: row for row in json.loads(report.stdout)["rows"]
                if name in row["name"] and row["file"].endswith(file) and row["line"] >= first}
        self.assertEqual({line: (row["unsure"], row["old_total"] > 0, row["total"] > 0) for line, row in rows.items()},
                         {0: (False, False, True), 1: (False, True, True), 2: (False, True, True)})
        self.assertGreater(rows[2]["total"], 2 * rows[2]["old_total"])

    @harness.counts_samples
    def test_javascript(self):
        self.check("app.js", JAVASCRIPT, ARROW, "(anonymous)", ["node", "app.js"])

    @harness.counts_samples
    def test_java(self):
        self.check("App.java", JAVA, JAVA_LAMBDA, "lambda$", ["java", "-cp", ".", "App"], ["javac", "App.java"])

    @harness.counts_samples
    def test_python(self):
        self.check("app.py", PYTHON, PYTHON_LAMBDA, "<genexpr>", [sys.executable, "app.py"])

    @harness.counts_samples
    def test_cxx(self):
        self.check("app.cpp", CXX, CXX_LAMBDA, "operator()", ["./app"], ["g++", "-g", "app.cpp", "-o", "app"])


harness.main()
