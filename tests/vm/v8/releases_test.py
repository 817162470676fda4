"""V8 moves its fields from one release to the next, so all that is read from it is tried on each."""
import re
from collections import Counter

import harness
from nodes import NODES, PROGRAMS, NodeTest
from shares import marked_lines

NAMES = str(PROGRAMS / "names.js")


def place_of(text):
    """The line and column in names.js at which `text` has its bar."""
    before, after = text.split("|")
    source = (PROGRAMS / "names.js").read_text()
    lines = source[:source.index(before + after) + len(before)].split("\n")
    return NAMES, len(lines), len(lines[-1].encode("utf-16-le")) // 2 + 1


EXPECTED_FUNCTIONS = {
    ("Shape", *place_of("constructor|()")),
    ("area", *place_of("area|()")),
    ("#hidden", *place_of("  #hidden|()")),
    ("get size", *place_of("size|()")),
    ("create", *place_of("create|()")),
    ("library.tools.inferred", *place_of("inferred = function |()")),
    ("with spaces /and/a.js:1:2", *place_of('1:2"|()')),
    ("größe计算𐐀", *place_of("𐐀|()")),
    ("counter", *place_of("function* counter|()")),
    ("(anonymous)", *place_of("run(|() => burn())")),
    ("(anonymous)", *place_of("run(|() => -burn())")),
    ("inWorker", *place_of("inWorker|()")),
    ("evaluated", "", 1, 20),
    ("made", "", 3, 21),
    ("crowded", "", 1, 18),
    ("placed", f"/in a folder/{'x' * 17}/计true.js", 15, 28),
    ("exported", str(PROGRAMS / "names é.mjs"), 1, 25),
}

DISCARDED = """\
let isLast = false;
function callee() { if (isLast) { %DeoptimizeFunction(outer); require(process.argv[2])(60, () => {}); } }
function inlined() { callee(); return 1; }
function outer() {
  return inlined() + 1;
}
%NeverOptimizeFunction(callee); %PrepareFunctionForOptimization(inlined); %PrepareFunctionForOptimization(outer);
outer(); outer(); %OptimizeFunctionOnNextCall(outer); outer();
isLast = true; outer();
"""


class OnRelease:
    node = None

    @harness.counts_samples
    def test_names_scripts_lines_and_columns(self):
        self.profile(self.node, "names.js")
        found = {(row["name"], row["file"], row["line"], row.get("column")) for row in self.report()["rows"]}
        self.assertEqual(EXPECTED_FUNCTIONS - found, set())

    @harness.counts_samples
    def test_lines_in_each_tier(self):
        for tier, flags in self.tiers(self.node).items():
            with self.subTest(tier):
                self.profile(self.node, *flags, "lines.js")
                self.assertIn(tier, [it["tier"] for it in self.row("work")["tiers"]])
                rows = self.report("--by", "line")["rows"]
                lines = Counter({row["line"]: row["total"] for row in rows if row["name"] == "work"})
                self.assert_shares(lines, marked_lines(PROGRAMS / "lines.js"), points=8)

    @harness.counts_samples
    def test_inlined_calls(self):
        for tier, flags in self.tiers(self.node).items():
            if tier in ("maglev", "optimised"):
                with self.subTest(tier):
                    self.check_inlined_calls(flags)

    def check_inlined_calls(self, flags):
        self.profile(self.node, "--no-concurrent-recompilation", *flags, "inlined.js")
        shares = {"first": 50, "second": 30, "exports.third": 20}
        rows = {name: self.row(name) for name in shares}
        self.assert_shares(Counter({name: row["total"] for name, row in rows.items()}), shares, points=8)
        self.assertGreater(rows["second"]["inlined_self"], rows["second"]["self"] / 4)
        self.assertEqual(rows["exports.third"]["file"], str(PROGRAMS / "inlined_module.js"))
        self.assertEqual({tuple(stack[-3:]) for stack, _ in self.stacks() if stack[-1] == "second"},
                         {("all", "middle", "second")})
        lines = {(row["name"], row["line"]): row["total"] for row in self.report("--by", "line")["rows"]}
        self.assertGreater(lines["middle", 16], 0.9 * rows["second"]["total"])
        self.assertGreater(lines["exports.third", 2], 0.9 * rows["exports.third"]["total"])

    @harness.counts_samples
    def test_code_that_is_discarded_while_it_is_on_the_stack(self):
        (self.dir / "discarded.cjs").write_text(DISCARDED)
        self.profile(self.node, "--allow-natives-syntax", "discarded.cjs", "spin.js")
        places = {(row["name"], row["line"], row["inlined"] > 0) for row in self.report("--by", "line")["rows"]}
        self.assertLessEqual({("outer", 5, False), ("inlined", 3, True)}, places)

    @harness.counts_samples
    def test_callers_in_prologues_epilogues_and_builtins(self):
        for tier, flags in self.tiers(self.node).items():
            with self.subTest(tier):
                self.profile(self.node, *flags, "--no-turbo-inlining", "calls.js")
                for stack, _ in self.stacks():
                    own = [name.removeprefix("get ") for name in stack if re.match("(get )?top($|_)", name)]
                    self.assertEqual([name.rpartition("_")[0] for name in own], ["", *own][:len(own)], stack)
                    self.assertTrue(not own or "spin" in stack, stack)
                self.assertLess(self.share(lambda stack: "[unknown]" in stack or stack[0] == "[cut short]"), 0.02)

    @harness.counts_samples
    def test_webassembly_and_regular_expressions(self):
        for tier, flag in ("baseline", "--no-wasm-tier-up"), ("optimised", "--no-liftoff"):
            with self.subTest(tier):
                self.profile(self.node, flag, "--no-wasm-dynamic-tiering", "wasm.js")
                self.assertEqual(self.row("named")["file"], "sums")
                self.assertEqual([it["tier"] for it in self.row("exported")["tiers"]], [tier])
                inner = {stack[-1]: stack[stack.index("exported") + 1:] for stack, _ in self.stacks()
                         if "exported" in stack and "enter" in stack}
                self.assertEqual(inner["named"], ["named"])
                self.assertEqual(inner["wasm-function[2]"], ["wasm-function[2]"])
                self.assertRegex(inner["back"][0], "wasm-to-js|Builtins_WasmToJs")
                self.assertGreater(self.row(r"RegExp:(a|b)+c\d")["self"], self.row("match")["total"] / 2)
                self.assertLess(self.share(lambda stack: "[unknown]" in stack), 0.03)


def load_tests(loader, tests, _):
    for number, node in enumerate(NODES):
        tests.addTests(loader.loadTestsFromTestCase(type(f"Node{number}", (OnRelease, NodeTest), {"node": node})))
    return tests


if __name__ == "__main__":
    harness.main()
