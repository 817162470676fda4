""".NET is named through EventPipe, with no variable and no file."""
import json
import os
import signal

import harness
from unharmed import PROGRAMS, SAMPLERS, UnharmedTest, files_of

ROOT = harness.DEPS / "dotnet/lib/dotnet"
DOTNET = ROOT / "dotnet"
STIR = "Hot::Stir(int32)"


class DotnetTest(UnharmedTest):
    def setUp(self):
        super().setUp()
        self.environment["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
        compiler, = ROOT.glob("sdk/*/Roslyn/bincore/csc.dll")
        runtime, = ROOT.glob("shared/Microsoft.NETCore.App/*")
        names = "Private.CoreLib", "Runtime", "Console"
        self.call(DOTNET, compiler, "-optimize", "-out:Hot.dll", PROGRAMS / "Hot.cs",
                  *(f"-r:{runtime}/System.{name}.dll" for name in names), env=self.environment)
        framework = {"name": runtime.parent.name, "version": runtime.name}
        (self.dir / "Hot.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
        self.hot = DOTNET, self.dir / "Hot.dll"

    def assert_one_row(self, least_tiers):
        rows = self.jit_rows()
        self.assertEqual([row["name"] for row in rows if "Stir" in row["name"]], [STIR])
        self.assertEqual(rows[0]["name"], STIR)
        self.assertGreaterEqual(len(rows[0]["tiers"]), least_tiers)
        self.assert_named()

    @harness.counts_samples
    def test_run(self):
        for _ in self.each_unharmed_run(*self.hot):
            self.assert_one_row(least_tiers=2)
            stack, _ = max(self.stacks(), key=lambda pair: pair[1])
            self.assertEqual(stack[-3:], ["Hot::Main(System.String[])", "Hot::Work()", STIR])
            self.assertRegex(self.call(harness.JITSCOPE, "events", "jitscope.rec").stdout, "PreJIT.*EventPipe")

    @harness.counts_samples
    def test_attach(self):
        _, pid = self.start(*self.hot, "wait")
        for sampler in SAMPLERS:
            self.attach(pid, sampler)
            self.assert_one_row(least_tiers=1)
        self.assertEqual(files_of(pid), [])

    @harness.counts_samples
    def test_a_killed_program_is_named(self):
        child, pid = self.start(*self.run_words(), *self.hot, "wait")
        os.kill(pid, signal.SIGKILL)
        self.assert_status(child.wait(), -signal.SIGKILL)
        self.assertGreater(self.self_samples()[STIR], 50)

    def test_a_killed_recorder_leaves_nothing(self):
        self.assert_survives_recorder(*self.hot, "wait")

    @harness.counts_samples
    def test_the_switch_in_the_note_gives_a_map_that_is_kept(self):
        self.record(*self.hot, flags=["--no-runtime-flags"], env=self.environment)
        self.assertIn("DOTNET_PerfMapEnabled=3", self.notes())
        self.record(*self.hot, env={**self.environment, "DOTNET_PerfMapEnabled": 3})
        kept = [path.suffix for pid in self.pids() for path in files_of(pid)]
        self.remove_files_of_recorded()
        self.assertEqual(kept, [".map"])
        self.assert_one_row(least_tiers=2)


if __name__ == "__main__":
    harness.main()
