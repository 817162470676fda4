"""Debian's lli has no Intel listener: in ORC mode, its code is known only from the list that it keeps for GDB."""
import re

import harness
from profiles import AheadOfTimeTest


class DebianLliTest(AheadOfTimeTest):
    @harness.counts_samples
    def test_14(self):
        self.compile(14)
        self.check("lli-14")

    @harness.counts_samples
    def test_19(self):
        self.compile(19)
        self.check("lli-19")

    @harness.counts_samples
    def test_22(self):
        self.compile(22)
        self.check("lli-22")
        self.check("lli-22", "-jit-kind=orc-lazy")
        # This comes by jitdump too, which has no inlined calls.
        self.check("lli-22", "-jit-kind=mcjit")
        self.assertEqual(len(re.findall(r"\bload\b.*\bplain\b", self.events())), 1)

    @harness.counts_samples
    def test_functions_in_several_ranges(self):
        self.compile(22)
        self.check("lli-22", "-jit-kind=mcjit", "-basic-block-sections=all")
        self.assertGreater(self.events().count("text.split"), 2)


if __name__ == "__main__":
    harness.main()
