"""Native code gets demangled names, lines and inlined calls, and keeps them once its binary is gone."""
import re

import harness

SOURCE = harness.ROOT / "tests/record/programs/native.cpp"
HOT_LINE = next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1) if "HOT" in line)


class NativeTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.call("g++", "-O2", "-g", SOURCE, "-o", "native")

    def assert_fully_named(self):
        stack, _ = max(self.stacks(), key=lambda row: row[1])
        self.assertEqual(stack[-2], "shapes::Mixer::mix(unsigned int)")
        self.assertRegex(stack[-1], r"^shapes::stir\b")
        hottest = self.report("--by", "line")["rows"][0]
        self.assertEqual((hottest["file"], hottest["line"]), (str(SOURCE), HOT_LINE))

    @harness.counts_samples
    def test_the_report_needs_no_binary(self):
        self.record("./native")
        (self.dir / "native").unlink()
        self.assert_fully_named()

    @harness.counts_samples
    def test_a_separate_debug_file(self):
        self.call("objcopy", "--only-keep-debug", "native", "native.debug")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=native.debug", "native")
        self.record("./native")
        self.assert_fully_named()

    @harness.counts_samples
    def test_stripped_code_is_given_no_neighbours_name(self):
        self.call("strip", "native")
        self.record("./native")
        self.assertRegex(self.report()["rows"][0]["name"], r"^native\+0x[0-9a-f]+$")


class UndeclaredTest(harness.TestCase):
    @harness.counts_samples
    def test_an_inlined_function_with_no_declaration_is_in_the_file_of_its_lines(self):
        """As in Julia's debug info."""
        (self.dir / "stir.h").write_text("static void stir(void) {\n for (volatile int i = 0; i < 1 << 26; i++);\n}")
        (self.dir / "main.c").write_text('#include "stir.h"\nint main(void) { stir(); }')
        module = self.call("clang-19", "-O2", "-g", "-S", "-emit-llvm", "main.c", "-o", "-").stdout
        module, changed = re.subn(r'(DISubprogram\(name: "stir".*?) line: 1,', r"\1", module)
        self.assertEqual(changed, 1)
        self.call("clang-19", "-O2", "-x", "ir", "-", "-o", "main", input=module)
        self.record("./main")
        hottest = self.report()["rows"][0]
        self.assertEqual((hottest["name"], hottest["file"]), ("stir", str(self.dir / "stir.h")))


if __name__ == "__main__":
    harness.main()
