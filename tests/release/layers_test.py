"""Includes point only up the table of layers in docs/architecture.md."""
import re
import unittest

import harness

LAYERS = re.findall(r"^\| `src/(\w+)/`", (harness.ROOT / "docs/architecture.md").read_text(), re.M)
OUR_PROGRAMS = {"profiler", "cli"}


def includes():
    for path in (harness.ROOT / "src").rglob("*.[ch]"):
        for included in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
            yield path.relative_to(harness.ROOT / "src"), included


class LayersTest(unittest.TestCase):
    def test_the_table_lists_every_folder(self):
        self.assertCountEqual(LAYERS, [path.name for path in (harness.ROOT / "src").iterdir()])

    def test_no_file_includes_a_later_layer(self):
        rank = {layer: index for index, layer in enumerate(LAYERS)}
        self.assertEqual([(path, included) for path, included in includes()
                          if rank.get(included.split("/")[0], 0) > rank[path.parts[0]]], [])

    def test_code_that_runs_in_a_users_process_cannot_exit_for_lack_of_memory(self):
        self.assertEqual([str(path) for path, included in includes()
                          if included == "base/must.h" and path.parts[0] not in OUR_PROGRAMS], ["base/must.c"])


if __name__ == "__main__":
    harness.main()
