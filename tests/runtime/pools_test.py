"""Merging into a %m file of many pages, which is done in place where the file need not grow."""
import os
import re
import shutil
import signal
import subprocess
from collections import Counter

import harness
import profiles
from instrumented import built
from profiles import ARCHIVE, CALL_TARGETS, SOURCES

POOL = {"LLVM_PROFILE_FILE": "pool/%m.raw"}
BUILDS = {
    "ir": (22, ["-fprofile-generate"]),
    "ir-14": (14, ["-fprofile-generate", "-Wl,--build-id=none"]),
    "mcdc": (19, ["-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]),
    "bytes": (22, ["-fprofile-generate", "-mllvm", "-pgo-block-coverage"]),
}


class Pools(profiles.TestCase):
    def program(self, name="ir"):
        path = f"{built.name}/{name}"
        release, flags = BUILDS[name]
        if not os.path.exists(path):
            self.call(f"clang-{release}", "-fPIE", "-pie", *flags, SOURCES / "wide.c", ARCHIVE, "-o", path)
        return path

    def merge(self, *targets, name="ir", under=(), **options):
        """Makes a run for each number of targets. Returns the pool."""
        for count in targets:
            self.assertEqual(self.call(*under, self.program(name), count, env=POOL, **options).stderr, "")
        [pool] = self.files("pool/*")
        return pool

    def test_the_sum_is_that_of_llvms_own_tool(self):
        runs = [3, 3, 3, 40, 3, 40, 9, 9]
        for name, (release, _) in BUILDS.items():
            with self.subTest(name):
                for number, count in enumerate(runs):
                    self.call(self.program(name), count, env={"LLVM_PROFILE_FILE": f"{name}/{number}.raw"})
                shutil.rmtree(self.dir / "pool", ignore_errors=True)
                pool = self.merge(*runs, name=name)
                merged, expected = self.read(pool, release=release), self.read(self.dir / name, release=release)
                if name == "bytes":  # that tool counts the files in which a block ran
                    for record in expected.records.values():
                        record.counters = [min(count, 1) for count in record.counters]
                self.assertEqual(merged, expected)
                self.assertEqual(self.read_with_jitscope(pool)["f000"].counters, merged["f000"].counters)

    def test_only_a_new_value_replaces_the_file(self):
        first_size = self.merge(3).stat().st_size
        with self.merge(3).open() as held:
            self.assertLess(os.fstat(held.fileno()).st_size, first_size * 1.5)
            self.assertTrue(os.path.samestat(self.merge(3, 3).stat(), os.fstat(held.fileno())))
            self.assertFalse(os.path.samestat(self.merge(4).stat(), os.fstat(held.fileno())))

    def test_a_full_site_keeps_its_total_and_its_commonest_targets(self):
        with self.merge(512, 512).open() as held:
            pool = self.merge(512, 512)
            self.assertTrue(os.path.samestat(pool.stat(), os.fstat(held.fileno())))
        [site] = self.read(pool)["spread"].sites[CALL_TARGETS]
        self.assertEqual((site["f007"], site.total()), (4 * 100, 4 * (8 * 100 + 504)))

    def test_processes_that_start_together(self):
        processes = [subprocess.Popen([self.program(), str(1 + number % 3)], cwd=self.dir, env=POOL)
                     for number in range(30)]
        self.assertEqual([process.wait() for process in processes], [0] * 30)
        self.assertEqual(self.read(self.merge())["spread"].sites[CALL_TARGETS],
                         [{"f000": 3000, "f001": 2000, "f002": 1000}])

    def runs_in(self, pool):
        """Counters and values at both ends of the file must agree on the number."""
        profile = self.read(pool)
        [runs] = {profile["fixed"].counters[0] / 10, profile["steady"].sites[CALL_TARGETS][0]["fixed"] / 10,
                  max(profile["f000"].counters) / 100, profile["spread"].sites[CALL_TARGETS][0]["f000"] / 100}
        return runs

    def test_a_death_at_any_system_call_leaves_whole_runs(self):
        for way, earlier, targets in ("first", [], 3), ("in place", [3, 3], 3), ("growing", [3, 3], 5):
            def start_anew():
                shutil.rmtree(self.dir / "pool", ignore_errors=True)
                for count in earlier:
                    self.merge(count)

            start_anew()
            self.merge(targets, under=["strace", "-o", "calls.txt"])
            calls = re.findall(r"^(\w+)\(", (self.dir / "calls.txt").read_text(), re.M)
            seen, outcomes = Counter(calls[:calls.index("prctl")]), set()
            for call in calls[calls.index("prctl"):-1]:
                seen[call] += 1
                with self.subTest(way, call=call, occurrence=seen[call]):
                    start_anew()
                    self.call("strace", "-o", "/dev/null", f"--inject={call}:error=EIO:signal=KILL:when={seen[call]}",
                              self.program(), targets, env=POOL, status=-signal.SIGKILL)
                    outcomes.add(sum(self.runs_in(pool) for pool in self.files("pool/*.raw")))
            self.assertEqual(outcomes, {len(earlier), len(earlier) + 1})

    def test_systems_that_lack_a_quick_way(self):
        for fault in "madvise:error=EINVAL", "renameat2:error=EINVAL":
            with self.subTest(fault):
                shutil.rmtree(self.dir / "pool", ignore_errors=True)
                pool = self.merge(3, 3, 3, 5, under=["strace", "-o", "/dev/null", f"--inject={fault}"])
                self.assertEqual(self.runs_in(pool), 4)

    def test_a_full_disk_leaves_the_pool_whole(self):
        before = self.merge(3, 3).read_bytes()
        result = self.call(self.program(), 5, env=POOL, preexec_fn=profiles.limit_file_size(len(before) // 2))
        self.assertIn("File too large", result.stderr)
        self.assertEqual(self.merge().read_bytes(), before)

    def test_a_link_and_the_permissions_are_kept(self):
        link = self.merge(3)
        link.rename(self.dir / "elsewhere")
        link.symlink_to("../elsewhere")
        link.chmod(0o664)
        self.merge(3, 5, umask=0o077)
        self.assertEqual((self.runs_in("elsewhere"), link.is_symlink(), link.stat().st_mode & 0o777), (3, True, 0o664))

    def test_a_target_that_another_module_overrides_keeps_its_name(self):
        """Until LLVM 17, a record holds the address of whichever definition won."""
        (self.dir / "main.c").write_text("void plugin_target(void) {} void plugin_work(void);"
                                         "int main(void) { plugin_work(); }")
        self.call("clang-14", "-fprofile-generate", "-shared", "-fPIC", SOURCES / "plugin.c", ARCHIVE,
                  "-o", "plugin.so")
        self.call("clang-14", "-fPIE", "-pie", "main.c", "./plugin.so")
        for _ in range(3):
            self.call("./a.out", env=POOL)
        profile = self.read(self.merge(), release=14)
        self.assertEqual(profile["plugin_work"].sites[CALL_TARGETS], [{"plugin_target": 30}])


if __name__ == "__main__":
    harness.main()
