"""The program's view of node, the JVM and Python, against the time that the programs measure themselves."""
import re
from collections import Counter

import harness
from shares import SharesTest

NODE = harness.DEPS / "node-26/bin/node"
SECONDS = 1.2

NATIVE_LIBRARY = "long spin(long n) { volatile long sum = 0; while (n--) sum += n; return sum; }"
CALLER = "import ctypes; ctypes.CDLL('./libown.so').spin(ctypes.c_long(300_000_000))"


class Runtimes(SharesTest):
    def check(self, command, source, expenses):
        result = self.record(*command, SECONDS, env={"COLUMNS": "", "NODE_EXTRA_CA_CERTS": ""})
        truth = {part: float(seconds) for part, seconds in re.findall(r"^TRUTH (\S+) (\S+)", result.stdout, re.M)}
        report = self.report("--view", "program")
        rows = {row["name"].removeprefix("LibraryCalls."): row for row in report["rows"]}
        self.assert_shares(Counter({part: rows[part]["self"] for part in truth}), truth, 4)
        self.assertAlmostEqual(sum(row["self"] for row in report["rows"]), report["samples"], delta=0.1)
        self.assertLess(rows.get("[other]", {"self": 0})["self"], 0.1 * report["samples"])
        foreign = {name: row["self"] for name, row in rows.items() if row["kind"] in ("native", "kernel")}
        self.assertLess(sum(foreign.values()), 0.005 * report["samples"], foreign)
        for part, expense in expenses.items():
            self.assertEqual(rows[part]["spent_on"][0]["name"], expense)
            self.assertRegex(result.stderr, rf"\b{part} .* {re.escape(expense)} \d+%")
        hottest = next(row for row in self.report("--view", "program", "--by", "line")["rows"]
                       if row["name"] == rows["codec"]["name"])
        self.assertIn("LINE encodes", source.read_text().split("\n")[hottest["line"] - 1])

    @harness.counts_samples
    def test_node(self):
        source = harness.WORKLOADS / "library_calls.js"
        self.check([NODE, source], source, {"lookups": "Map.get/has", "codec": "JSON.stringify",
                                            "matching": "String.replace", "sorting": "Array.sort"})
        self.assertRegex(self.call(harness.JITSCOPE, "annotate", "codec").stdout, r"LINE encodes +JSON.stringify")
        compilations = self.report("--view", "program", "--split", "--name", "codec")["rows"][0]["split"]
        for number in (each["number"] for each in compilations if each["self"] and each["tier"] != "interpreted"):
            listing = self.call(harness.JITSCOPE, "annotate", "codec", "--all", "--compilation", number).stdout
            self.assertIn(" call ", listing)

    @harness.counts_samples
    def test_java(self):
        source = harness.WORKLOADS / "LibraryCalls.java"
        self.call("javac", "-d", ".", source)
        self.check(["java", "LibraryCalls"], source, {"lookups": "TreeMap.get", "codec": "String.format",
                                                      "matching": "Matcher.replaceAll", "sorting": "Arrays.sort"})

    @harness.counts_samples
    def test_python(self):
        source = harness.WORKLOADS / "library_calls.py"
        expenses = {"lookups": "Counter.__init__", "codec": "json.dumps", "matching": "re.sub"}
        self.check(["/usr/bin/python3", "-S", source], source, expenses)
        self.check([harness.DEPS / "python/bin/python3", "-S", source], source, {**expenses, "sorting": "sorted"})

    @harness.counts_samples
    def test_the_programs_native_library_keeps_its_row(self):
        self.call("cc", "-O1", "-shared", "-fPIC", "-xc", "-", "-o", "libown.so", input=NATIVE_LIBRARY)
        self.record("/usr/bin/python3", "-S", "-c", CALLER)
        self.assertEqual(max(self.stacks("--view", "program"), key=lambda stack: stack[1])[0], ["<module>", "spin"])

    @harness.counts_samples
    def test_the_summary_has_short_names_and_no_row_without_time(self):
        (self.dir / "spin.cc").write_text("""#include <map>
            #include <string>
            template <class T> __attribute__((noinline)) long total(const T &, long n) {
                volatile long sum = 0; while (n--) sum += n; return sum; }
            int main() { return !total(std::map<std::string, int>(), 200000000); }""")
        self.call("g++", "-O1", "-static", "spin.cc")
        summary = self.record("./a.out", env={"COLUMNS": ""}).stderr
        self.assertRegex(summary, r" total<…>\(…\) ")
        self.assertNotRegex(summary, r"(?m)^ *0\.0% ")
        self.assertRegex(self.call(harness.JITSCOPE, "report", env={"COLUMNS": ""}).stdout, r"(?m)^ *0\.0% .* main ")


harness.main()
