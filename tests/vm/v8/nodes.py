"""The releases of node that the tests run, and the flags that hold one in a tier."""
import os
import shutil
from pathlib import Path

import harness
from shares import SharesTest

PROGRAMS = Path(__file__).resolve().parent / "programs"
SAMPLERS = "perf", "timer"

# JITSCOPE_NODES replaces these with other programs, separated by colons.
INSTALLED = [harness.DEPS / "node-18/bin/node", shutil.which("node"), harness.DEPS / "node-24/bin/node",
             harness.DEPS / "node-26/bin/node"]
NODES = os.environ["JITSCOPE_NODES"].split(":") if "JITSCOPE_NODES" in os.environ else INSTALLED
OLDEST, NEWEST = NODES[0], NODES[-1]


class NodeTest(SharesTest):
    def profile(self, node, *words, sampler="perf"):
        """Words that end in .js are in `programs`."""
        words = [PROGRAMS / word if str(word).endswith(".js") else word for word in words]
        # Reading those certificates would take as long as most of the programs.
        return self.record(node, *words, flags=["--sampler", sampler], env={"NODE_EXTRA_CA_CERTS": ""})

    def tiers(self, node):
        """The flags for each tier that it has."""
        has_maglev = self.call(node, "-p", "process.config.variables.v8_enable_maglev").stdout == "1\n"
        no_maglev = ["--no-maglev"] if has_maglev else []
        tiers = {"interpreted": ["--no-opt", "--no-sparkplug", *no_maglev], "baseline": ["--no-opt", *no_maglev],
                 "optimised": no_maglev}
        return {**tiers, "maglev": ["--no-turbofan"]} if has_maglev else tiers

    def row(self, name, *flags):
        rows = [row for row in self.report(*flags)["rows"] if row["name"] == name]
        self.assertEqual(len(rows), 1, name)
        return rows[0]

    def share(self, condition, among=lambda stack: True):
        stacks = [(stack, count) for stack, count in self.stacks() if among(stack)]
        total = sum(count for _, count in stacks)
        self.assertGreater(total, 10)
        return sum(count for stack, count in stacks if condition(stack)) / total
