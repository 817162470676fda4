"""Real runtimes are named with no flags, and leave nothing behind."""
import json
import re
from collections import Counter
from pathlib import Path

import harness
from shares import SharesTest, marked_lines

LOOPS_JS = harness.WORKLOADS / "three_loops.js"


class RuntimeTest(SharesTest):
    def leftovers(self, *own):
        pids = {row["pid"] for row in self.report("--by", "thread")["rows"]}
        in_tmp = [Path(name) for pid in pids for name in (f"/tmp/perf-{pid}.map", f"/tmp/jit-{pid}.dump")]
        here = [path for path in self.dir.iterdir() if path.name not in {"jitscope.rec", *own}]
        return here + [path for path in in_tmp if path.exists()]

    def hottest_jit_function(self):
        return next(row for row in self.report()["rows"] if row["kind"] == "jit")

    def hottest_jit_line(self):
        row = next(row for row in self.report("--by", "line")["rows"] if row["kind"] == "jit")
        return Path(row["file"]).name, row["line"]

    def line_samples(self, source):
        counts = Counter()
        for row in self.report("--by", "line")["rows"]:
            if row["file"] == str(source):
                counts[row["line"]] += row["self"]
        return counts


class NodeTest(RuntimeTest):
    @harness.counts_samples
    def test_large_pages_and_the_builtins_that_are_then_copied_elsewhere(self):
        self.record("node", "--use-largepages=on", "-e", "const map = new Map; setTimeout(() => {}, 1500);"
                    "for (let i = 0; i < 5e6; i++) map.set(i & 255, `${i & 7}`.padEnd(3))")
        counts = self.self_samples(kinds=("native", "unnamed"))
        in_builtins = sum(count for name, count in counts.items() if name.startswith("Builtins_"))
        self.assertGreater(in_builtins, 10 * counts.get("[unknown]", 0) + 20)

    @harness.counts_samples
    def test_lines_tiers_and_tidying_up(self):
        result = self.record("node", LOOPS_JS, env={"TMPDIR": self.dir})
        self.assertRegex(result.stderr, r"for node, added .*NODE_OPTIONS.*--no-runtime-flags")
        self.assertEqual(self.leftovers(), [])
        self.assert_shares(self.line_samples(LOOPS_JS), marked_lines(LOOPS_JS), points=7)
        rows = [row for row in self.report()["rows"] if row["name"] == "work"]
        self.assertEqual([(row["file"], row["line"]) for row in rows], [(str(LOOPS_JS), 2)])
        self.assertGreater(rows[0]["compilations"], 1)

    @harness.counts_samples
    def test_through_npm(self):
        (self.dir / "package.json").write_text(json.dumps({"scripts": {"test": f"node {LOOPS_JS} 80"}}))
        self.record("npm", "test", env={"npm_config_update_notifier": "false"})
        self.assertEqual(self.hottest_jit_function()["name"], "work")
        self.assertEqual(self.leftovers("package.json"), [])

    @harness.counts_samples
    def test_names_survive_a_kill(self):
        script = f"process.argv[2] = 60; require('{LOOPS_JS}'); process.kill(process.pid, 9)"
        self.record("node", "-e", script, status=-9)
        self.assertEqual(self.hottest_jit_function()["name"], "work")

    @harness.counts_samples
    def test_inlined_lines_are_in_their_own_script(self):
        (self.dir / "stir.js").write_text("exports.stir = function (x) {\n  for (let k = 0; k < 50; k++) "
                                          "x = (Math.imul(x, x) + k) | 0;\n  return x;\n};\n")
        (self.dir / "main.js").write_text("const { stir } = require('./stir.js');\n// nothing here\n\n\n"
                                          "function outer(x) { for (let i = 0; i < 1000; i++) x = stir(x); "
                                          "return x; }\n"
                                          "for (let r = 0, x = 1; r < 4000; r++) x = outer(x);\n")
        self.record("node", "main.js")
        self.assertEqual(self.hottest_jit_line(), ("stir.js", 2))
        self.assertEqual(self.line_samples(self.dir / "main.js")[2], 0)

    @harness.counts_samples
    def test_turned_off_it_says_why_code_is_unnamed(self):
        result = self.record("node", LOOPS_JS, 60, flags=["--no-runtime-flags"])
        self.assertNotIn("added", result.stderr)
        self.assertRegex(self.notes(), "unnamed JIT code, .* support of node was off.* without --no-runtime-flags")

    def test_the_users_own_flags_and_files_are_kept(self):
        result = self.record("node", "--perf-prof", "-p", "process.env.NODE_OPTIONS + ' ' + process.pid",
                             env={"NODE_OPTIONS": "--no-warnings"})
        pid = re.fullmatch(r"--perf.* --no-warnings (\d+)\n", result.stdout)[1]
        self.assertTrue((self.dir / f"jit-{pid}.dump").exists())
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


if __name__ == "__main__":
    harness.main()
