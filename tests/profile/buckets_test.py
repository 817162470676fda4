"""An indexed file has llvm-profdata's bytes at every size of its hash table."""
import random

import harness
import profiles

# The table shrinks for fewer than 24 names, and grows at 48, 96, 192 and so on.
COUNTS = [1, 2, 3, 11, 23, 24, 47, 48, 49, 95, 96, 191, 192, 1000, 3072, 5000]
PREFIXES = ["", "_ZN", "_ZN4some9namespace", "_R" + "long" * 70]


class Buckets(profiles.TestCase):
    def test_names_lie_in_llvms_order(self):
        chooser = random.Random(1)
        for count in COUNTS:
            with self.subTest(count):
                names = [f"{chooser.choice(PREFIXES)}f{number}" for number in chooser.sample(range(2 * count), count)]
                self.write("input", ":ir\n" + "".join(f"{name}\n1\n1\n{len(name)}\n\n" for name in names))
                self.call("llvm-profdata-22", "merge", "-o", "llvm", "input")
                self.assertEqual(self.merged("--llvm-version=22", "input"), (self.dir / "llvm").read_bytes())


if __name__ == "__main__":
    harness.main()
