"""JavaScript's frames in a thread that waits, of which only the stack and instruction pointers are known."""
import os

import harness
from nodes import NEWEST, NODES, PROGRAMS, NodeTest
from waiting import assert_waits_on_marked_lines

WAYS = "readFifo", "runChild", "waitForCell"


class WaitsTest(NodeTest):
    def check(self, node, *flags):
        if not (self.dir / "fifo").exists():
            os.mkfifo(self.dir / "fifo")
        self.record(node, *flags, PROGRAMS / "waits.js", "fifo", 200, flags=["--wall"],
                    env={"NODE_EXTRA_CA_CERTS": ""})
        assert_waits_on_marked_lines(self, PROGRAMS / "waits.js", dict(zip(WAYS, WAYS)), "drive")
        self.assertEqual(self.share(lambda stack: stack[0] != "[cut short]",
                                    among=lambda stack: stack[-1].startswith("[waiting: epoll")), 1)

    @harness.counts_samples
    def test_each_way_to_wait_in_each_release(self):
        for node in NODES:
            with self.subTest(node):
                self.check(node)

    @harness.counts_samples
    def test_interpreted(self):
        self.check(NEWEST, "--jitless")


if __name__ == "__main__":
    harness.main()
