"""merge --supplement-instr-with-sample."""
import hashlib
import json

import harness
from samples import LLVM, PROFDATA, TestCase

HOT, WARM = 2**64 - 1, 2**64 - 2
UNIQUE = f".__uniq.{int(hashlib.md5(b'b.c').hexdigest(), 16)}"
COUNTED = {"busy": [10**9, 10**8, 10**4], "scaled": [2, 1, 0], "missed": [0, 0, 0], "tepid": [0, 0, 0],
           "idle": [1, 1, 0], "tiny": [0], "host": [0, 0, 0], "a.c;local": [0, 0, 0], "a.c;twin": [0, 0, 0],
           "b.c;twin": [0, 0, 0]}
SAMPLED = """\
scaled:90000:1
 1: 90000
missed:90000:1
 1: 90000
 2: tepid:30
  1: 30
tiny:90000:1
 1: 90000
host:90000:0
 1: folded_in:90000
  1: 90000
"""


class SupplementTest(TestCase):
    def setUp(self):
        super().setUp()
        records = (f"{name}\n1\n{len(counts)}\n" + "".join(f"{count}\n" for count in counts)
                   + ("1\n1\n1\n1\n8:2\n" if name == "scaled" else "") for name, counts in COUNTED.items())
        self.write("counted", ":ir\n" + "\n".join(records))

    def supplemented(self, samples, tool=PROFDATA):
        self.warnings = self.call(tool, "merge", "counted", f"--supplement-instr-with-sample={samples}",
                                  "--suppl-min-size-threshold=2", "-o", "sum").stderr
        shown = json.loads(self.call(PROFDATA, "show", "--json", "sum").stdout)
        return {function["name"]: function for function in shown["functions"]}

    def changes(self, samples):
        return {name: function["counters"] for name, function in self.supplemented(samples).items()
                if function["counters"] != COUNTED[name]}

    def test_cold_functions_are_warmed_up_as_by_llvm(self):
        self.write("samples", SAMPLED + "local:90000:1\n 1: 90000\ntwin:90000:1\n 1: 90000\n")
        self.assertEqual(self.changes("samples"), {"scaled": [3 * 10**8, 15 * 10**7, 0], "missed": [HOT, 0, 0],
                                                   "tepid": [WARM, 0, 0], "host": [HOT, 0, 0],
                                                   "a.c;local": [HOT, 0, 0]})
        self.assertIn("Static function twin has multiple promoted names", self.warnings)
        ours = self.supplemented("samples")
        self.assertEqual(ours["scaled"]["memop_sizes"][0]["values"], [{"size": 8, "count": 3 * 10**8}])
        self.assertEqual(ours, self.supplemented("samples", LLVM))

    def test_unique_and_hashed_names_are_matched(self):
        self.write("samples", f"twin{UNIQUE}:90000:1\n 1: 90000\n")
        self.assertEqual(self.changes("samples"), {"b.c;twin": [HOT, 0, 0]})
        self.ours("merge", "--use-md5", "samples", "-o", "hashed")
        self.assertEqual(self.changes("hashed"), {"b.c;twin": [HOT, 0, 0]})

    def test_neither_input_is_overwritten(self):
        self.write("samples", SAMPLED)
        for output in ("samples", "counted"):
            self.assertIn("overwrite", self.call(PROFDATA, "merge", "--text", "counted", "-o", output,
                                                 "--supplement-instr-with-sample=samples", status=1).stderr)


if __name__ == "__main__":
    harness.main()
