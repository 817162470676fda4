"""`merge --remapping-file`."""
import harness
import profiles
from profiles import LLVM_22, values_of

FIRST, SECOND = LLVM_22 / "ir.profraw", LLVM_22 / "ir-run2.profraw"


class Remapping(profiles.TestCase):
    def test_functions_get_llvms_names_and_sums(self):
        self.write("text", ":ir\n" + "".join(f"{name}\n{hash}\n1\n{count}\n" for name, hash, count in [
            ("a", 1, 1), ("b", 1, 10), ("c", 1, 100), ("c", 2, 1000), ("d", 1, 10000)]))
        arguments = ["merge", "--text", "text", "-r", self.write("map", "a b\nb a\nc a\nc d\nabsent d\n")]
        self.assertEqual(self.profdata(*arguments).stdout, self.call("llvm-profdata-22", *arguments).stdout)

    def test_calls_and_traces_follow(self):
        inputs = [LLVM_22 / "temporal.profraw"] * 2
        before = self.merged("--text", *inputs).decode()
        self.write("renamed", before.replace("apply", "use").replace("square", "power"))
        self.write("map", "apply use\nsquare power\n")
        self.assertEqual(self.merged("--text", "-r", "map", *inputs), self.merged("--text", "renamed"))

    def test_targets_that_get_one_name_are_added(self):
        before = dict(values_of(self.functions(FIRST)["apply"]["call_targets"][0]))
        self.merged(FIRST, "--remapping-file", self.write("map", "negate square\n"))
        after = dict(values_of(self.functions("merged")["apply"]["call_targets"][0]))
        self.assertEqual((after["square"], after.get("negate")), (before["square"] + before["negate"], None))

    def test_vtables_are_renamed(self):
        self.merged(LLVM_22 / "vtable.profraw", "--keep-vtable-symbols", "-r", self.write("map", "_ZTV6Square new\n"))
        self.assertIn(", new,",
                      self.call("llvm-profdata-22", "show", "--all-functions", "--show-vtables", "merged").stdout)

    def test_all_else_is_kept(self):
        self.write("map", "absent other\n")
        for name in "binary-id", "mcdc", "vtable", "temporal", "block-cov", "fe", "cs", "wide-a":
            arguments = ["--keep-vtable-symbols", *[LLVM_22 / f"{name}.profraw"] * 2]
            self.assertEqual(self.merged("-r", "map", *arguments), self.merged(*arguments), name)

    def test_any_order_of_inputs_and_any_way_of_saving(self):
        expected = self.merged(FIRST, SECOND, "-r", self.write("map", "negate square\napply use\n"))
        saved = "\ufeff# names\r\n\r\n negate\t square \r\napply use"
        self.assertEqual(self.merged(SECOND, FIRST, "-r", "-", input=saved), expected)

    def test_what_is_refused(self):
        for line in "a", "a b c":
            self.assertIn("map: offset 4: line 2: unexpected line in remapping file",
                          self.refusal(FIRST, "-r", self.write("map", f"x y\n{line}\n")))
        self.assertIn("No such file", self.refusal(FIRST, "-r", "missing"))
        self.assertIn("overwrite map", self.profdata("merge", FIRST, "-r", "map", "-o", "map", status=1).stderr)


if __name__ == "__main__":
    harness.main()
