"""V8 changes how it spells names and labels lines, so node's tests run on more releases than the machine's."""
import os
from unittest import mock

import harness
import runtimes_test


class OnRelease:
    def setUp(self):
        super().setUp()
        folder = harness.DEPS / f"node-{self.release}/bin"
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}"))
        self.assertRegex(self.call("node", "--version").stdout, rf"^v{self.release}\.")


class Node18(OnRelease, runtimes_test.NodeTest):
    release = 18


class Node24(OnRelease, runtimes_test.NodeTest):
    release = 24


class Node26(OnRelease, runtimes_test.NodeTest):
    release = 26


if __name__ == "__main__":
    harness.main()
