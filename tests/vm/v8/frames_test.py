"""V8's frames where they are hard to get."""
import re
import shutil
import subprocess
from pathlib import Path

import harness
from nodes import NEWEST, OLDEST, PROGRAMS, SAMPLERS, NodeTest


class FramesTest(NodeTest):
    def changed_copy(self, node):
        """Returns a copy of a node that has its own libnode, and the path of that."""
        library = next(Path(node).parents[1].glob("lib/libnode.so.*"))
        (self.dir / "bin").mkdir(exist_ok=True)
        (self.dir / "lib").mkdir(exist_ok=True)
        for other in library.parent.glob("*.so*"):
            if other != library and not (self.dir / "lib" / other.name).exists():
                (self.dir / "lib" / other.name).symlink_to(other)
        self.call("strip", "-o", self.dir / "lib" / library.name, library)
        return shutil.copy(node, self.dir / "bin"), self.dir / "lib" / library.name

    @harness.counts_samples
    def test_attach(self):
        for node in OLDEST, NEWEST:
            with subprocess.Popen([node, PROGRAMS / "serve.js"], stdout=subprocess.PIPE) as target:
                try:
                    target.stdout.readline()
                    for sampler in SAMPLERS:
                        self.call(harness.JITSCOPE, "attach", target.pid, "--sampler", sampler, "--duration", 0.4)
                        self.assertGreater(self.share(lambda stack: "serve" in stack and "spin" in stack,
                                                      among=lambda stack: stack[0] == "_start"), 0.9)
                finally:
                    target.kill()

    @harness.counts_samples
    def test_a_short_life_that_ends_with_a_kill(self):
        script = f"process.argv[2] = 100; require({str(PROGRAMS / 'lines.js')!r}); process.kill(process.pid, 9)"
        for sampler in SAMPLERS:
            self.record(NEWEST, "-e", script, status=-9, flags=["--sampler", sampler])
            self.assertGreater(self.row("work")["total"], 30)

    @harness.counts_samples
    def test_code_at_a_reused_address_gets_its_own_name(self):
        for node, flags in (OLDEST, []), (NEWEST, []), (NEWEST, ["--always-sparkplug"]):
            with self.subTest(node=node, flags=flags):
                self.profile(node, "--expose-gc", "--no-compilation-cache", *flags, "reuse.js")
                pairs = {(caller, callee) for stack, _ in self.stacks() for caller, callee in zip(stack, stack[1:])
                         if re.fullmatch(r"made\d+", caller) and callee.startswith("witness")}
                self.assertGreater(len(pairs), 30)
                self.assertEqual([pair for pair in pairs if int(pair[0][-1]) % 2 != int(pair[1][-1])], [])

    @harness.counts_samples
    def test_a_stripped_library_has_its_builtins_named_and_lines_in_baseline_code(self):
        for node in OLDEST, NEWEST:
            copy, _ = self.changed_copy(node)
            self.profile(copy, *self.tiers(copy)["interpreted"], "lines.js", 150)
            self.assertGreater(self.share(lambda stack: re.fullmatch(r"Builtins_\w+Handler", stack[-1]) is not None,
                                          among=lambda stack: "work" in stack), 0.8)
            self.assertEqual(self.row("Builtins_MulSmiHandler")["kind"], "jit")
            self.profile(copy, *self.tiers(copy)["baseline"], "lines.js", 150)
            lines = {row["line"] for row in self.report("--by", "line")["rows"] if row["name"] == "work"}
            self.assertLessEqual({5, 6, 7}, lines)

    def test_an_unknown_version_is_named_in_a_note(self):
        _, library = self.changed_copy(NEWEST)
        symbols, sections = self.call("nm", "-D", library).stdout, self.call("readelf", "-SW", library).stdout
        address = int(re.search(r"(\w+) D _ZN2v88internal7Version6major_E", symbols)[1], 16)
        start, offset = re.search(r"\.data +PROGBITS +(\w+) (\w+)", sections).groups()
        with library.open("r+b") as file:
            file.seek(address - int(start, 16) + int(offset, 16))
            file.write(bytes([99]))
        # V8 itself would refuse its snapshot, so this only waits for input, with V8 loaded.
        self.record("sh", "-c", 'sleep 0.3 | LD_PRELOAD="$0" cat', library)
        self.assertRegex(self.notes(), r"libnode.* has V8 99\.\d+, which this release of jitscope cannot read")

    @harness.counts_samples
    def test_large_pages_and_the_builtins_that_are_then_copied_elsewhere(self):
        self.profile("node", "--use-largepages=on", "-e", "const map = new Map; setTimeout(() => {}, 1500);"
                     "for (let i = 0; i < 3e6; i++) map.set(i & 255, `${i & 7}`.padEnd(3))")
        counts = self.self_samples(kinds=("native", "jit", "unnamed"))
        in_builtins = sum(count for name, count in counts.items() if name.startswith("Builtins_"))
        self.assertGreater(in_builtins, 10 * counts.get("[unknown]", 0) + 20)

    @harness.counts_samples
    def test_machine_code_can_be_annotated(self):
        self.profile(NEWEST, "lines.js", 200)
        listing = self.call(harness.JITSCOPE, "annotate", "work").stdout
        self.assertIn("SHARE 50", listing)
        self.assertRegex(listing, r"\band +\w+, 0xffff")

    @harness.counts_samples
    def test_a_dump_that_the_user_asks_for_is_kept_and_doubles_no_frames(self):
        for node in OLDEST, NEWEST:
            self.profile(node, "--perf-prof", "--interpreted-frames-native-stack", "lines.js", 200)
            self.assertEqual(self.row("work")["line"], 4)
            self.assertEqual({(stack.count("work"), stack.count("spin")) for stack, _ in self.stacks()
                              if "work" in stack}, {(1, 1)})
        self.assertEqual(len(list(self.dir.glob("jit-*.dump"))), 2)

    @harness.counts_samples
    def test_such_a_dump_names_an_import(self):
        for node in OLDEST, NEWEST:
            self.call("perf", "record", "-q", "-k1", "-e", "cpu-clock:u", "-F1000", "-o", "perf.data", "--", node,
                      "--perf-prof", *self.tiers(node)["optimised"], PROGRAMS / "inlined.js", 200)
            self.call(harness.JITSCOPE, "import", "perf.data")
            lines = {(Path(row["file"]).name, row["line"]) for row in self.report("--by", "line")["rows"]}
            self.assertLessEqual({("inlined.js", 6), ("inlined.js", 11), ("inlined_module.js", 2)}, lines)


if __name__ == "__main__":
    harness.main()
