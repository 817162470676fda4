"""Reading shares of samples out of a report."""
import re
from collections import Counter

import harness


def marked_lines(path):
    """The lines of a workload that say what share of its time they take."""
    found = ((number, re.search(r"SHARE (\d+)", line)) for number, line in enumerate(path.read_text().split("\n"), 1))
    return {number: int(match[1]) for number, match in found if match}


class SharesTest(harness.TestCase):
    def self_samples(self, *flags, kinds=("jit", "unnamed", "ambiguous")):
        counts = Counter()
        for row in self.report(*flags)["rows"]:
            if row["kind"] in kinds:
                counts[row["name"]] += row["self"]
        return +counts

    def assert_shares(self, counts, expected, points):
        """`expected` gives proportions. Anything else that was counted is expected to have none."""
        total, whole = sum(counts.values()), sum(expected.values())
        self.assertGreater(total, 20, counts)
        for key in {*counts, *expected}:
            self.assertAlmostEqual(100 * counts[key] / total, 100 * expected.get(key, 0) / whole, delta=points,
                                   msg=f"{key} in {counts}")

    def notes(self):
        return " ".join(self.report()["notes"])
