"""The files that a JIT's runtime writes, read by LLVM's tools and by ours."""
import random
import signal
import struct
import subprocess
import time

import harness
import profiles
from profiles import CALL_TARGETS, SIZES, SOURCES, UNKNOWN

FAKE_JIT = harness.PROGRAMS / "fake_jit"
FIXTURES = SOURCES.parent / "fixtures"
FRONTEND, IR, ENTRY_FIRST, LOOP_ENTRIES, BYTE_COUNTERS, TIMESTAMPS = 0, 1, 2, 4, 8, 32
FAILED = 3


class JitProfileTest(profiles.TestCase):
    def assert_counters(self, profile, runs=1):
        self.assertEqual({name: profile[name].counters for name in ("caller", "a callee", "successor")},
                         {"caller": [0, 7 * runs], "a callee": [0, 50 * runs], "successor": [0, 40 * runs]})

    def assert_complete(self, profile):
        self.assert_counters(profile)
        named, crowded = profile["caller"].sites[CALL_TARGETS]
        self.assertEqual(named, {"a callee": 50, "successor": 40, "host": 30, UNKNOWN: 20})
        self.assertEqual(sum(crowded.values()), 1500)
        self.assertIn(crowded["host"], range(500 - 1500 // 256, 501))
        self.assertEqual(profile["caller"].sites[SIZES], [{}, {"17": 6}])
        self.assertNotIn("never called", profile.records)


class RawProfiles(JitProfileTest):
    def write(self, flags, release):
        self.call(FAKE_JIT, flags, "raw", "jit.profraw", release)
        return self.read("jit.profraw", release=release)

    def test_each_release_reads_its_own_version(self):
        for release in (14, 19, 22):
            with self.subTest(release=release):
                profile = self.write(IR | ENTRY_FIRST, release)
                self.assertEqual(profile.flags, [":ir", ":entry_first"])
                self.assert_complete(profile)

    def test_versions_whose_own_tool_is_not_installed(self):
        for release in (18, 23):
            with self.subTest(release=release):
                self.call(FAKE_JIT, FRONTEND, "raw", "jit.profraw", release)
                profile = self.read_with_jitscope("jit.profraw")
                self.assert_complete(profile)
                self.assertEqual(profile["successor"].bitmap, [0, 40, 0])

    def test_bitmaps(self):
        profile = self.write(FRONTEND, 19)
        self.assertEqual([profile[name].bitmap for name in ("caller", "successor")], [[0, 7, 0], [0, 40, 0]])

    def test_timestamps_and_byte_counters(self):
        for flags, count in ((IR | TIMESTAMPS | LOOP_ENTRIES, 7), (IR | TIMESTAMPS | BYTE_COUNTERS, 1)):
            profile = self.write(flags, 22)
            self.assertEqual(profile.traces, [["caller", "a callee", "successor"]])
            self.assertEqual((profile["caller"].counters, profile["host"].counters), ([0, count], [0]))

    def test_a_failed_write_leaves_the_old_file(self):
        (self.dir / "jit.profraw").write_text("old")
        self.call(FAKE_JIT, IR, "raw", "jit.profraw", 22, status=FAILED, preexec_fn=profiles.limit_file_size(100))
        self.assertEqual([path.read_text() for path in self.files("*")], ["old"])


class LiveFiles(JitProfileTest):
    def test_counters_and_values_survive_any_death(self):
        for how, status in (("kill", -signal.SIGKILL), ("abort", -signal.SIGABRT), ("_exit", 0)):
            with self.subTest(how):
                self.call(FAKE_JIT, IR, "live", "jit.live", how, status=status)
                self.assert_complete(self.read_with_jitscope("jit.live"))

    def test_a_forked_child_counts_apart(self):
        self.call(FAKE_JIT, IR, "live", "jit.live", "fork")
        self.assert_complete(self.read_with_jitscope("jit.live"))
        child = self.read("child.profraw")
        self.assert_counters(child, runs=2)
        self.assertEqual(child["caller"].sites[CALL_TARGETS][0]["a callee"], 100)

    def test_a_kill_at_any_moment_leaves_a_true_profile(self):
        moments = random.Random(1)
        for _ in range(20):
            command = [FAKE_JIT, str(IR), "live", "jit.live", "spin"]
            with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                time.sleep(moments.random() * 0.005)
                process.kill()
            profile = self.read_with_jitscope("jit.live")
            self.assert_complete(profile)
            runs = {name: record.counters[1] for name, record in profile.records.items() if name.startswith("f")}
            calls = profile["spinner"].sites[CALL_TARGETS][0] if runs else {}
            self.assertIn(sum(runs.values()) - sum(calls.values()), (0, 1))
            for name in calls.keys() - {UNKNOWN}:
                self.assertLessEqual(calls[name], runs[name])

    def test_a_full_disk_is_reported(self):
        result = self.call(FAKE_JIT, IR, "live", "jit.live", "_exit", status=FAILED,
                           preexec_fn=profiles.limit_file_size(20000))
        self.assertIn("File too large", result.stderr)
        self.assert_counters(self.read_with_jitscope("jit.live"))

    def test_version_1_stays_readable(self):
        self.assert_complete(self.read_with_jitscope(FIXTURES / "live/jit.live"))
        module = self.read_with_jitscope(FIXTURES / "live/module.live")
        self.assertEqual(module["work"].sites[CALL_TARGETS], [{"twice": 75, "negate": 25}])

    def test_damage_is_named(self):
        whole = (FIXTURES / "live/jit.live").read_bytes()
        for damaged, message in ((whole[:-100], "ends inside a chunk"), (whole[:8] + b"\2" + whole[9:], "version 2")):
            (self.dir / "bad.live").write_bytes(damaged)
            result = self.call(harness.JITSCOPE, "profdata", "merge", "-o", "out", "bad.live", status=1)
            self.assertRegex(result.stderr, f"bad.live.*offset.*{message}")


class Lightweight(JitProfileTest):
    def refusal(self, *arguments):
        result = self.call(harness.JITSCOPE, "profdata", "merge", "-o", "out", *arguments, status=1)
        self.assertFalse(self.files("out"))
        return result.stderr

    def test_a_map_serves_every_dump_up_to_it(self):
        self.call(FAKE_JIT, FRONTEND, "lightweight")
        profile = self.read_with_jitscope("--map=late.map", "early.dump", "late.dump")
        self.assert_counters(profile, runs=2)
        self.assertEqual((profile["latecomer"].counters, profile["latecomer"].bitmap), ([0, 3], [0, 3, 0]))

    def test_a_dump_holds_only_counters(self):
        self.call(FAKE_JIT, IR | BYTE_COUNTERS, "lightweight")
        header, functions, counters = 24, 4, 2
        self.assertEqual((self.dir / "late.dump").stat().st_size, header + functions * counters)
        self.assertEqual(self.read_with_jitscope("--map=late.map", "late.dump")["caller"].counters, [0, 1])

    def test_a_wrong_map_is_refused(self):
        self.call(FAKE_JIT, IR, "lightweight")
        self.assertIn("fewer functions", self.refusal("--map=early.map", "late.dump"))
        (self.dir / "other.map").write_bytes((self.dir / "late.map").read_bytes().replace(b"caller", b"killer"))
        self.assertIn("other functions", self.refusal("--map=other.map", "late.dump"))
        self.assertIn("--map", self.refusal("late.dump"))
        (self.dir / "short.dump").write_bytes((self.dir / "late.dump").read_bytes()[:-1])
        self.assertIn("more counters", self.refusal("--map=late.map", "short.dump"))

    def test_a_map_with_too_many_sites_is_refused(self):
        functions, most_sites = 400, 65535
        entry = struct.pack("QQ6I", 0, 0, 1, 1, 0, most_sites, most_sites, most_sites) + b"f"
        (self.dir / "map").write_bytes(b"\x81jslwmap" + struct.pack("IIQ", 1, functions, 0) + entry * functions)
        (self.dir / "dump").write_bytes(b"\x81jslwdmp" + struct.pack("IIQ", 1, functions, 0))
        self.assertIn("over the limit", self.refusal("--map=map", "dump"))

    def test_version_1_stays_readable(self):
        both = (FIXTURES / "lightweight/map-then-dump").read_bytes()
        dump_start = both.index(b"\x81jslwdmp")
        (self.dir / "map").write_bytes(both[:dump_start])
        (self.dir / "dump").write_bytes(both[dump_start:])
        self.assert_counters(self.read_with_jitscope("--map=map", "dump"))


if __name__ == "__main__":
    harness.main()
