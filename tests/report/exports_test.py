"""The pprof export, read by Go's own pprof, and the stacks of the speedscope export."""
import json
import re
from collections import Counter
from pathlib import Path

import harness
import recordings

PPROF = next(Path("/usr/lib/go-1.19/pkg/tool").glob("*/pprof"))


class Exports(recordings.TestCase):
    def pprof(self, *flags, time=()):
        self.jitscope("report", *time, "--format", "pprof", "-o", "profile.pb.gz")
        result = self.call(PPROF, *flags, "profile.pb.gz", env={"PPROF_TMPDIR": self.dir})
        return re.sub(" +", " ", result.stdout)

    def test_pprof_has_times_lines_and_inlined_frames(self):
        top = self.pprof("-top", "-lines")
        self.assertIn("Total samples = 100ms", top)
        self.assertRegex(top, r"40ms 40.00% .* square app.js:11 \(inline\)\n")
        self.assertRegex(top, r" 0 0% .* 40ms 40.00% work app.js:7\n")
        self.assertIn("The demo has a note.", top + self.pprof("-comments"))

    def test_pprof_has_threads_and_cut_stacks(self):
        top = self.pprof("-top", "-sample_index=samples", "-tagfocus=thread=worker")
        self.assertRegex(top, r" 7 7.00% .* parse\n.* 3 3.00% \[cut short\]\n")

    def test_pprof_has_wall_or_cpu_time_with_states(self):
        self.use(recordings.add_pool(recordings.request(), 4, 1000, "sleeper"))
        self.assertRegex(self.pprof("-top"), r"Type: wall(.|\n)*Total samples = 1000ms")
        self.assertRegex(self.pprof("-top", time=["--time", "cpu"]), r"Type: cpu(.|\n)*Total samples = 300ms")
        self.assertIn("accounting for 600, 60.00% of 1000 total",
                      self.pprof("-top", "-sample_index=samples", "-tagfocus=state=waiting"))
        self.assertIn("4 threads had nothing to do", self.pprof("-comments"))

    def test_pprof_gets_hostile_names_whole(self):
        self.use(recordings.hostile())
        top = self.pprof("-top")
        for name in recordings.SHOWN_NAMES:
            self.assertIn(name, top)

    @harness.counts_samples
    def test_pprof_has_symbols_and_build_ids(self):
        self.call("g++", "-O2", "-g", "-Wl,--build-id=0x00c0ffee", harness.ROOT / "tests/recorder/programs/native.cpp",
                  "-o", "native")
        self.record("./native")
        raw = self.pprof("-raw")
        self.assertRegex(raw, r"/native 00c0ffee \[FN\]")
        self.assertRegex(raw, r"shapes::Mixer::mix\(unsigned int\) \S+ s=\d+\(_ZN6shapes5Mixer3mixEj\)")

    def test_samples_that_do_not_measure_time_are_never_shown_as_time(self):
        self.use(recordings.flat({"faulting": 7}, frequency=0))
        self.assertIn("Total samples = 7 ", self.pprof("-top"))
        [profile] = json.loads(self.jitscope("report", "--format", "speedscope").stdout)["profiles"]
        self.assertEqual((profile["unit"], sum(profile["weights"])), ("none", 7))
        self.assertNotIn("CPU time", self.text("report"))
        self.assertNotIn("CPU time", self.text("diff", "jitscope.rec", "jitscope.rec", "--shares"))
        self.assertIn("use --shares", self.refusal("diff", "jitscope.rec", "jitscope.rec"))

    def speedscope_stacks(self):
        export = json.loads(self.jitscope("report", "--format", "speedscope").stdout)
        stacks = Counter()
        for profile in export["profiles"]:
            for stack, seconds in zip(profile["samples"], profile["weights"], strict=True):
                stacks[";".join(export["shared"]["frames"][i]["name"] for i in stack)] += round(seconds * 1000)
        return stacks

    def test_speedscope_has_every_stack(self):
        self.assertEqual(self.speedscope_stacks(), recordings.DEMO_STACKS)
        self.use(recordings.hostile())
        self.assertEqual(list(self.speedscope_stacks()), recordings.SHOWN_NAMES)


harness.main()
