"""Python's frames in threads that wait, none of which holds the GIL."""
import harness
from pythons import PROGRAMS, python
from waiting import assert_waits_on_marked_lines

WAYS = "in_sleep", "in_acquire", "in_get", "in_receive"


class WaitsTest(harness.TestCase):
    def check(self, version, threads, busy_threads):
        self.record(python(version), "-S", PROGRAMS / "waits.py", 0.5, threads, busy_threads, flags=["--wall"])
        ways = (*WAYS, "for_the_gil") if busy_threads else WAYS
        assert_waits_on_marked_lines(self, PROGRAMS / "waits.py", dict(zip(ways, ways)), "drive")

    @harness.counts_samples
    def test_each_way_to_wait_in_each_release(self):
        for version in "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15":
            with self.subTest(version):
                self.check(version, 2, 0 if version.endswith("t") else 3)

    @harness.counts_samples
    def test_hundreds_of_threads(self):
        self.check("3.10", 100, 0)
        self.check("3.13", 100, 0)


if __name__ == "__main__":
    harness.main()
