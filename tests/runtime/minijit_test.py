"""The example JIT counts its branches and call targets."""
import harness


class Counting(harness.TestCase):
    def test_counts_follow_the_unchanged_result(self):
        minijit = [harness.BUILD / "minijit", harness.ROOT / "examples/minijit/targets.mini"]
        result = str(sum(2 * n if n < 76 else n * n for n in range(1, 101)))
        self.assertEqual(self.call(*minijit).stdout.splitlines(), [result])
        self.assertEqual(self.call(*minijit, "--count").stdout.splitlines(), [
            result,
            "choose:5:23: then 75, else 25",
            "apply:7:21: step() 100 times, double 75, square 25",
            "sum:10:5: then 1, else 100",
        ])


if __name__ == "__main__":
    harness.main()
