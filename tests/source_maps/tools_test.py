"""What real compilers, bundlers and loaders make of a program is shown as the program was written."""
import re
import subprocess

import harness
from projects import MODULES, NEWEST, NODE_24, NODES, OLDEST, PROGRAMS, TOOLS, ProjectTest


class ToolsTest(ProjectTest):
    def use_modules(self):
        (self.dir / "package.json").write_text('{"type": "module"}')
        main = self.src / "main.ts"
        main.write_text(main.read_text().replace('"./lib"', '"./lib.ts"'))

    @harness.counts_samples
    def test_a_minified_bundle_on_every_node(self):
        script = self.esbuild()
        for node in NODES:
            with self.subTest(node=node):
                self.profile(node, script)
                self.assert_mapped()

    @harness.counts_samples
    def test_each_tier_and_inlined_calls(self):
        script = self.esbuild()
        # On a busy machine the compilers' threads may not get to it in time.
        for tier, flags in (("interpreted", ["--jitless"]),
                            ("baseline", ["--always-sparkplug", "--no-opt", "--no-maglev"]),
                            ("optimised", ["--no-concurrent-recompilation", "--no-concurrent-osr"])):
            self.profile(NEWEST, *flags, script)
            self.assert_mapped()
            rows = {row["name"]: row for row in self.rows_in(self.lib)}
            self.assertIn(tier, str(rows["checksum"]["tiers"]))
        self.assertGreater(rows["mix"]["inlined"], 0)

    @harness.counts_samples
    def test_minified_names(self):
        for node, flags in (OLDEST, []), (NEWEST, ["--keep-names"]), (NEWEST, ["--target=es2016"]):
            with self.subTest(flags=flags):
                self.profile(node, self.esbuild(*flags, entry="names"))
                self.assert_named()

    @harness.counts_samples
    def test_names_from_the_map_alone(self):
        script = self.esbuild("--sources-content=false", entry="names")
        self.src.rename(self.dir / "away")
        self.profile(NEWEST, script)
        (self.dir / "away").rename(self.src)
        # The minifier has dropped a name that nothing uses.
        names = self.src / "names.ts"
        names.write_text(names.read_text().replace("defines inner", "defines outer"))
        self.assert_named()

    @harness.counts_samples
    def test_tsc_and_a_recording_that_outlives_its_scripts(self):
        self.tsc("--sourceMap", "--newLine", "crlf", "--emitBOM")
        self.profile(OLDEST, "dist/names.js")
        self.assert_named()
        self.profile("sh", "-c", f'{NEWEST} dist/main.js "$0" && rm -r dist')
        self.assert_mapped()
        self.assertIn("// hot in checksum", self.annotation("checksum"))

    @harness.counts_samples
    def test_tsx_with_require_and_then_from_its_cache(self):
        for node in OLDEST, NEWEST, NEWEST:
            self.profile(node, "--require", MODULES / "tsx/dist/cjs/index.cjs", "src/main.ts")
            self.assert_mapped()
        self.assertIn("// hot in checksum", self.annotation("checksum"))

    @harness.counts_samples
    def test_tsx_with_modules(self):
        self.use_modules()
        self.profile(TOOLS / "tsx", "src/names.ts")
        self.assert_named()

    @harness.counts_samples
    def test_ts_node(self):
        # The program counts the time of V8's other threads too, which are still compiling TypeScript's compiler.
        self.profile(TOOLS / "ts-node", "--transpileOnly", "--skipProject", "-O",
                     '{"module": "commonjs", "moduleResolution": "node"}', "src/main.ts", milliseconds=300)
        self.assert_mapped()

    @harness.counts_samples
    def test_the_types_that_node_strips_or_transforms(self):
        self.use_modules()
        self.profile(NEWEST, "src/main.ts")
        self.assert_mapped()
        self.profile(NODE_24, "--experimental-transform-types", "src/names.ts")
        self.assert_named()

    @harness.counts_samples
    def test_webpack(self):
        self.call(NEWEST, PROGRAMS / "webpack.js", MODULES, env=self.env)
        for devtool in "source-map", "inline-source-map", "eval-source-map":
            with self.subTest(devtool=devtool):
                self.call(harness.JITSCOPE, "run", "-F", 1000, "-o", self.dir / "jitscope.rec", "--", NEWEST,
                          self.dir / f"dist/main.{devtool}.js", 40, cwd="/", env=self.env)
                # The minifier has merged the functions that are called once into their callers.
                if devtool == "eval-source-map":
                    self.assert_mapped()
                lines = {row["line"] for row in self.rows_in(self.lib, "--by", "line")}
                self.assertLessEqual({line for _, line in self.hot_lines}, lines)
        self.profile(NEWEST, "dist/names.source-map.js")
        self.assert_named()

    @harness.counts_samples
    def test_attach_and_then_a_rebuild(self):
        script = self.esbuild()
        with subprocess.Popen([NEWEST, script, "20", "forever"], stdout=subprocess.PIPE) as target:
            try:
                target.stdout.readline()
                attach = harness.JITSCOPE, "attach", target.pid, "-F", 1000, "--duration", 0.4
                self.call(*attach)
                self.assert_mapped()
                # The new map has the same shape, so only the script shows that it is another's.
                self.lib.write_text("\n" + self.lib.read_text().replace("31", "33"))
                self.esbuild()
                self.call(*attach)
            finally:
                target.kill()
        self.assertEqual(self.rows_in(self.lib), [])
        self.assertNotEqual(self.rows_in(f"{script} (as run)"), [])
        self.assertRegex(self.map_notes()[0], re.escape(f"{script}.map is stale: the script that runs is not"))

    @harness.counts_samples
    def test_files_that_only_the_process_can_see(self):
        self.esbuild("--sources-content=false")
        inside = self.dir / "inside"
        inside.mkdir()
        self.profile("unshare", "--map-root-user", "--mount", "sh", "-c",
                     f'mount -t tmpfs none inside && cp -r src dist inside && exec {NEWEST} inside/dist/main.js "$0"')
        self.assertEqual(list(inside.iterdir()), [])
        self.assert_mapped(inside / "src/lib.ts")

    @harness.counts_samples
    def test_a_jitdump_beside_the_map_doubles_no_function(self):
        self.profile(NEWEST, "--perf-prof", self.esbuild())
        self.assert_mapped()


if __name__ == "__main__":
    harness.main()
