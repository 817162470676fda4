"""Many short processes, and a flood of mappings, lose no names."""
import harness
from sampling import CROWD, SAMPLERS, SamplingTest


class CrowdTest(SamplingTest):
    @harness.counts_samples
    def test_1000_children(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                pids = self.record(CROWD, "children", 1000, 1, flags=("--sampler", sampler, "-F", 4000)).stdout.split()
                self.remove_maps_later(*pids)
                names = self.self_samples()
                self.assertEqual([name for name in names if name.startswith("[")], [], self.notes())
                # On a busy machine many get no sample at all, which loses no name.
                self.assertGreater(len(names), 100)

    @harness.counts_samples
    def test_lost_news_is_read_again_from_proc(self):
        self.record(CROWD, "flood", flags=("--sampler", "perf"))
        self.assertIn("read them again from /proc", self.notes())
        self.assert_shares(self.self_samples(), {"parent": 1, "child_0": 2}, points=10)


if __name__ == "__main__":
    harness.main()
