"""The tree keeps to the table of layers in docs/architecture.md, and has no circles."""
import unittest

import harness
import layers

HALVES = "format/profiler/", "format/pgo/"
OUR_PROGRAMS = "pgo/sample/", "profiler/", "cli/"


class LayersTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.tree = layers.Tree(harness.ROOT, layers.objects_of(harness.BUILD))

    def test_the_table_lists_every_folder_and_no_other(self):
        self.assertEqual(self.tree.files_in_no_layer(), [])
        self.assertEqual(self.tree.empty_layers(), [])

    def test_every_kind_of_use_is_seen_in_the_real_build(self):
        for uses in self.tree.includes, self.tree.links, self.tree.inline_calls:
            self.assertIn("base/", {self.tree.layer_of(use.used) for use in uses if use.user.startswith("agent/")})

    def test_no_file_uses_a_later_layer(self):
        self.assertEqual(self.tree.uses_of_later_layers(), [])

    def test_no_files_call_each_other_in_a_circle(self):
        self.assertEqual(self.tree.circles_of_files(), [])

    def test_no_sibling_folders_use_each_other_in_a_circle(self):
        self.assertEqual(self.tree.circles_of_folders(), [])

    def test_no_tag_is_defined_twice(self):
        self.assertEqual(self.tree.tags_defined_twice(), {})

    def test_the_formats_of_the_two_halves_do_not_use_each_other(self):
        self.assertEqual(self.tree.uses_between(*HALVES), [])

    def test_code_that_runs_in_a_users_process_cannot_exit_for_lack_of_memory(self):
        self.assertEqual({use.user for use in self.tree.uses
                          if use.used.startswith("base/must.") and not use.user.startswith(OUR_PROGRAMS)},
                         {"base/json.c", "base/must.c"})


class ChecksTest(harness.TestCase):
    """Each check finds its fault in a small tree."""

    LAYERS = "base/", *HALVES, "profiler/code/", "profiler/samplers/"

    def tree_of(self, files):
        files = {"../docs/architecture.md": "".join(f"| `src/{layer}` | |\n" for layer in self.LAYERS), **files}
        src = self.dir.resolve() / "src"
        src.mkdir()
        for name, text in files.items():
            (src / name).parent.mkdir(parents=True, exist_ok=True)
            (src / name).write_text(text)
        objects = [(source, source.with_suffix(".o")) for source in src.rglob("*.c")]
        for source, output in objects:
            self.call("cc", "-c", "-O1", f"-I{src}", source, "-o", output)
        return layers.Tree(src.parent, objects)

    @staticmethod
    def function(name, callee=None):
        body = f"void jitscope_{callee}(void); jitscope_{callee}();" if callee else ""
        return f"void jitscope_{name}(void) {{ {body} }}\n"

    def test_a_folder_that_the_table_lacks_and_a_row_that_has_no_files(self):
        tree = self.tree_of({"profiler/new/a.c": "", **{layer + "a.h": "" for layer in self.LAYERS[1:]}})
        self.assertEqual(tree.files_in_no_layer(), ["profiler/new/a.c"])
        self.assertEqual(tree.empty_layers(), ["base/"])

    def test_an_include_of_a_later_subfolder(self):
        tree = self.tree_of({"base/a.c": "", "base/a.h": "", "profiler/samplers/perf/c.h": '#include "base/a.h"\n',
                             "profiler/code/b.h": '#include "profiler/samplers/perf/c.h"\n'})
        self.assertEqual(tree.uses_of_later_layers(),
                         [("profiler/code/b.h", "profiler/samplers/perf/c.h", "includes the text")])

    def test_a_link_to_a_later_layer_without_an_include(self):
        tree = self.tree_of({"base/a.c": self.function("a", "b"), "profiler/code/b.c": self.function("b")})
        self.assertEqual(tree.uses_of_later_layers(), [("base/a.c", "profiler/code/b.c", "needs jitscope_b")])

    def test_one_half_using_the_other_in_the_order_of_the_table(self):
        tree = self.tree_of({"format/pgo/a.c": '#include "format/profiler/b.h"\n', "format/profiler/b.h": ""})
        self.assertEqual(tree.uses_of_later_layers(), [])
        self.assertEqual(tree.uses_between(*HALVES), [("format/pgo/a.c", "format/profiler/b.h", "includes the text")])

    def test_a_circle_of_three_files_and_not_their_caller(self):
        callees = {"a": "b", "b": "c", "c": "a", "d": "a"}
        tree = self.tree_of({f"base/{name}.c": self.function(name, callee) for name, callee in callees.items()})
        self.assertEqual(tree.circles_of_files(), [["base/a.c needs jitscope_b of base/b.c",
                                                    "base/b.c needs jitscope_c of base/c.c",
                                                    "base/c.c needs jitscope_a of base/a.c"]])

    def test_a_circle_through_an_inline_function(self):
        tree = self.tree_of({"base/a.c": self.function("a", "b"),
                             "base/a.h": "static inline " + self.function("inlined"),
                             "base/b.c": '#include "base/a.h"\nvoid jitscope_b(void) { jitscope_inlined(); }\n'})
        self.assertEqual(tree.circles_of_files(), [["base/a.c needs jitscope_b of base/b.c",
                                                    "base/b.c calls jitscope_inlined of base/a.h"]])

    def test_a_circle_of_sibling_folders_whose_files_form_none(self):
        perf, timer = "profiler/samplers/perf/", "profiler/samplers/timer/"
        tree = self.tree_of({perf + "a.c": self.function("a", "b"), timer + "b.c": self.function("b"),
                             timer + "c.h": f'#include "{perf}d.h"\n', perf + "d.h": ""})
        self.assertEqual(tree.circles_of_files() + tree.uses_of_later_layers(), [])
        self.assertEqual(tree.circles_of_folders(), [[f"{perf}a.c needs jitscope_b of {timer}b.c",
                                                      f"{timer}c.h includes the text of {perf}d.h"]])

    def test_a_tag_with_two_definitions_and_not_one_that_is_only_named_again(self):
        tree = self.tree_of({"../include/jitscope/a.h": "struct jitscope_twice { int a; };",
                             "base/a.c": "union __attribute__((packed)) jitscope_twice {\n int b;\n};",
                             "base/b.h": "enum jitscope_once { A };",
                             "base/c.h": "enum jitscope_once a; /* enum jitscope_once { B }; */"})
        self.assertEqual(tree.tags_defined_twice(), {"jitscope_twice": ["base/a.c", "include/jitscope/a.h"]})


if __name__ == "__main__":
    harness.main()
