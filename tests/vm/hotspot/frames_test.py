"""The frames of a JVM that was given no flags for us."""
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import harness
from harness import JITSCOPE
from jdks import SAMPLERS, JavaTest, tool


class FramesTest(JavaTest):
    @harness.counts_samples
    def test_shares_tiers_and_inlined_calls(self):
        for sampler in SAMPLERS:
            result = self.record(*self.java("-XX:CompileThresholdScaling=0.05", "Split", 500),
                                 flags=["-F", 4000, "--sampler", sampler])
            self.assert_split(result.stdout, points=5 if sampler == "perf" else 8)
            self.assert_whole_and_named()
            rows = self.rows("--split")
            first = rows["Split.first"]
            self.assertEqual((first["module"], first["file"], first["line"]), ("[jvm]", "Split.java", 16))
            self.assertGreater(first["inlined_self"], 0)
            self.assertIn("C2", {tier["tier"] for tier in first["tiers"]})
            self.assertEqual({copy["route"] for copy in first["split"]}, {"VM memory"})
            self.assert_nearly_all(self.stacks_in("Split.third"), lambda stack: (
                "Split.round;Split$$Lambda.applyAsInt;Split.lambda$static$0;Split.third" in ";".join(stack)))
            self.assertEqual([name for name in rows if "$" in name and "0x" in name], [])
            self.assertNotIn("DebugNonSafepoints", self.notes())
        self.assertRegex(self.call(JITSCOPE, "annotate", "Split.first").stdout, r"\bimul\b")

    @harness.counts_samples
    def test_interpreted_methods_have_lines(self):
        self.assert_split(self.record(*self.java("-Xint", "Split", 500), flags=["-F", 4000]).stdout)
        self.assert_whole_and_named()
        self.assertEqual([tier["tier"] for tier in self.rows("--split")["Split.first"]["tiers"]], ["interpreted"])

    @harness.counts_samples
    def test_stubs_adapters_and_tiny_methods_keep_their_callers(self):
        self.check_callers()
        rows = self.rows()
        self.assertLessEqual({"itable stub", "vtable stub", "I2C/C2I adapters"}, set(rows))
        self.assertTrue(any(name.endswith("disjoint_arraycopy") for name in rows))

    @harness.counts_samples
    def test_attach_names_old_code_and_says_that_it_is_coarser(self):
        jvm = self.start(*self.java("-XX:+UseG1GC", "-XX:-TieredCompilation", "-XX:CompileThreshold=500", "Split", 0))
        output = jvm.stdout.readline()
        for sampler in SAMPLERS:
            self.call(JITSCOPE, "attach", "-F", 4000, "--sampler", sampler, "--duration", 0.7, jvm.pid)
            self.assert_split(output, points=8)
            self.assert_whole_and_named()
            self.assertIn("compiled before jitscope came", self.notes())

    @harness.counts_samples
    def test_java_and_c_call_each_other_deep_in_a_stack(self):
        library = harness.PROGRAMS / "libjava_callback.so"
        self.record(*self.java("-XX:TieredStopAtLevel=3", "Callback", library, 700))
        order = re.compile(r"JavaMain;.*;call_stub;Callback.main(;Callback.descend){700};Callback.outward;"
                           r"Java_Callback_outward;.*;call_stub;Callback.inward")
        self.assert_nearly_all(self.stacks_in("Callback.inward"), lambda stack: order.search(";".join(stack)),
                               share=0.95)

    @harness.counts_samples
    def test_code_and_classes_that_take_the_place_of_others(self):
        self.record(*self.java("-XX:+UseSerialGC", "Reloading", version=25), flags=["-F", 2000])
        owners = defaultdict(set)
        for name, row in self.rows("--split").items():
            for copy in row["split"] if row["module"] == "[jvm]" else ():
                owners[copy["address"]].add(name)
        names = {color: f"Reloading${color.title()}.applyAsInt" for color in ("red", "tan")}
        self.assertTrue(any(set(names.values()) <= owner for owner in owners.values()), "no address was used again")
        for color, name in names.items():
            self.assert_nearly_all(self.stacks_in(name), lambda stack, caller=f"Reloading.{color}": caller in stack,
                                   share=0.95)

    @harness.counts_samples
    def test_virtual_threads_have_the_frames_that_lie_on_the_heap(self):
        for sampler in SAMPLERS:
            self.check_virtual_threads(version=25, sampler=sampler)

    @harness.counts_samples
    def test_a_short_life(self):
        self.record(*self.java("Split", 60), flags=["-F", 2000])
        self.assert_whole_and_named()
        self.assertIn("Split.first", self.rows())

    def copy_of_jdk(self):
        """Returns its java and its libjvm.so, which alone is not a link."""
        home = Path(tool("java", 21)).resolve().parent.parent
        subprocess.run(["cp", "-rs", home, self.dir / "jdk"], check=True)
        for name in "bin/java", "lib/libjli.so", "lib/server/libjvm.so":
            (self.dir / "jdk" / name).unlink()
            shutil.copy(home / name, self.dir / "jdk" / name)
        return self.dir / "jdk/bin/java", self.dir / "jdk/lib/server/libjvm.so"

    @harness.counts_samples
    def test_a_stripped_jvm(self):
        java, library = self.copy_of_jdk()
        self.call("strip", library)
        self.record(java, *self.java("Virtual", 300)[1:])
        self.assert_nearly_all(self.stacks_in("Virtual.work"), lambda stack: "call_stub" in stack, share=0.95)
        self.assertIn("stripped of its symbols", self.notes())

    @harness.counts_samples
    def test_a_jvm_that_cannot_be_read_is_named_in_a_note(self):
        java, library = self.copy_of_jdk()
        library.write_bytes(library.read_bytes().replace(b"_scopes_pcs_offset\0", b"_scopes_pcs_absent\0"))
        self.record(java, *self.java("Split", 100)[1:])
        self.assertRegex(self.notes(), r"This JVM is HotSpot 21\.\S+, .* could not be read")
        self.assertNotIn("Split.first", self.rows())


if __name__ == "__main__":
    harness.main()
