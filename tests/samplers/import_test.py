"""jitscope import, on what the real perf writes."""
import os
import shutil
from collections import Counter

import harness
from harness import JITSCOPE
from importing import ImportingTest
from sampling import CHURN, CROWD, truth_of

SPIN = "int NAME(void) { for (volatile long i = 0; i < TURNS; i++); return 0; } int main(void) { return NAME(); }"
USER_CLOCK = ("-e", "cpu-clock:u")


class ImportTest(ImportingTest):
    def perf(self, *flags, command=(CHURN, "reuse", 3, 120), events=USER_CLOCK):
        return self.call("perf", "record", "-o", "perf.data", "--no-bpf-event", "--user-callchains", *events, *flags,
                         "--", *command, env=self.env).stdout

    def script(self, fields):
        return self.call("perf", "script", "-i", "perf.data", "-G", "-F", fields, env=self.env).stdout

    def perf_periods(self):
        lines = self.script("period,ip,sym").splitlines()
        return [(int(words[0]), words[-1]) for words in map(str.split, lines) if words]

    @harness.counts_samples
    def test_a_reused_address_with_each_kind_of_stack(self):
        """Long enough that churn's calibration, which has no name, takes little of the tolerance."""
        for flags in ((), ("-g",), ("--call-graph", "dwarf"), ("-z", "--call-graph", "dwarf")):
            with self.subTest(flags):
                truth = truth_of(self.perf("-N", "-k", 1, *flags, command=(CHURN, "reuse", 3, 360)))
                self.convert()
                self.assert_shares(self.self_samples(), truth, points=5)
                self.assertEqual(self.report()["samples"], len(self.perf_periods()))
                callers = {name for stack, _ in self.stacks() if stack[-1] == "alpha" for name in stack[:-1]}
                self.assertEqual("main" in callers, bool(flags), callers)
                self.assertEqual("no stacks" in self.notes(), not flags)

    @harness.counts_samples
    def test_without_comparable_times_a_reused_address_is_ambiguous(self):
        for output in ("dump", "map"):
            with self.subTest(output):
                self.env["CHURN_OUT"] = output
                self.perf("-N")
                self.convert()
                self.remove_sampled_maps_later()
                self.assertEqual({name.split(":")[0] for name in self.self_samples()}, {"[ambiguous"})
                self.assertEqual("-k 1" in self.notes(), output == "dump")
                self.perf("-N", command=(CHURN, "many", 10, 60))
                self.convert()
                self.remove_sampled_maps_later()
                self.assertIn("hot_a", self.self_samples())

    @harness.counts_samples
    def test_a_pipe(self):
        script = f"perf record -k 1 -z -e cpu-clock:u -o - -- {CHURN} reuse 3 120 | {JITSCOPE} import -"
        self.call("sh", "-c", script, env=self.env)
        self.assert_shares(self.self_samples(), {"alpha": 5, "beta": 3, "gamma": 2}, points=10)

    @harness.counts_samples
    def test_a_process_that_was_running_before_perf(self):
        target = self.start(CROWD, "serve", "dump")
        target.stdout.readline()
        one_turn = f"printf w > /proc/{target.pid}/fd/0; read done < /proc/{target.pid}/fd/1"
        self.perf("-N", "-k", 1, "-p", target.pid, command=("sh", "-c", one_turn))
        self.convert()
        self.assertEqual(set(self.self_samples()) - {"late"}, {"early"})

    @harness.counts_samples
    def test_several_events_are_not_mixed(self):
        self.perf("-N", "-k", 1, events=(*USER_CLOCK, "-e", "page-faults/period=1/u"))
        self.assertIn("page-faults", self.convert())
        self.assertIn("alpha", self.self_samples())
        self.convert("--event", "page-faults")
        self.assertNotIn("alpha", self.self_samples())
        self.assertIn("not CPU time", self.notes())
        self.assertIn("choose from cpu-clock:u, page-faults", self.convert("--event", "x", status=1))

    @harness.counts_samples
    def test_unequal_periods_weigh_as_in_perf(self):
        script = "keep = [b'x' * (1 << 16) for _ in range(1500)]"
        self.perf("-N", "-F", 10000, events=("-e", "page-faults:u"), command=("python3", "-S", "-c", script))
        self.convert()
        periods = Counter()
        for period, symbol in self.perf_periods():
            periods["memset" in symbol] += period
        ours = Counter()
        for name, count in self.self_samples(kinds=("native", "inlined")).items():
            ours["memset" in name] += count
        self.assert_shares(ours, periods, points=0.1)
        self.assertIn("unequal periods", self.notes())

    @harness.counts_samples
    def test_the_kernel_is_one_frame_where_it_may_be_sampled(self):
        """perf falls back to user code for an ordinary user, and then there must be no such frame."""
        self.perf("-N", "--call-graph", "dwarf", events=("-e", "cpu-clock"),
                  command=("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=10"))
        self.convert()
        addresses = self.script("ip").split()
        in_kernel = [(stack, count) for stack, count in self.stacks() if stack[-1] == "[kernel]"]
        self.assertEqual(sum(count for _, count in in_kernel), sum(int(word, 16) >> 63 for word in addresses))
        if in_kernel:
            self.assertIn("read", max(in_kernel, key=lambda entry: entry[1])[0][-2])

    def build(self, name, turns, *flags):
        self.call("gcc", f"-DNAME={name}", f"-DTURNS={turns}", *flags, "-xc", "-", "-o", "built", input=SPIN)
        shutil.copy(self.dir / "built", self.dir / "program")  # keeps the inode

    @harness.counts_samples
    def test_a_rebuilt_binary_gives_no_wrong_names(self):
        for linking, caching, name_after in (("-Wl,--build-id", (), "first"), ("-Wl,--build-id", ("-N",), None),
                                             ("-Wl,--build-id=none", ("-N",), None)):
            with self.subTest(linking=linking, caching=caching):
                shutil.rmtree(self.dir / ".debug", ignore_errors=True)
                self.build("first", 30000000, linking)
                self.perf(*caching, command=("./program",))
                self.convert()
                self.assertEqual(self.report()["rows"][0]["name"], "first")
                if name_after:  # perf's copy is a hard link
                    os.unlink(self.dir / "program")
                self.build("other", 1, linking)
                self.convert()
                self.assertEqual(self.report()["rows"][0]["name"], name_after or "[program]")
                self.assertEqual("has changed" in self.notes(), not name_after)

    def test_modules_and_shares_are_perfs(self):
        work = ("sh", "-c", "for i in 1 2; do head -c 1500000 /dev/urandom | gzip > /dev/null; done")
        for flags in (("-g",), ("--threads", "-g"), ("--threads", "-z"), ("--buildid-mmap", "--no-period", "-d")):
            with self.subTest(flags):
                self.perf("-N", *flags, command=work)
                self.assert_as_in_perf("cpu-clock:u")

    def test_a_group_that_its_leader_samples(self):
        self.perf("-N", "--no-inherit", events=("-e", "{page-faults/period=5/u,task-clock:u}:S"),
                  command=("python3", "-S", "-c", ""))
        self.assert_as_in_perf("page-faults/period=5/u", "task-clock:u")

    def test_a_folder_is_taken_whole_or_not_at_all(self):
        self.perf("-N", "--threads", events=("-e", "page-faults/period=1/u"), command=("true",))
        self.assertIn("whole folder", self.convert("perf.data/data", status=1))
        for name in "data", "data.0":
            before = (self.dir / "perf.data" / name).read_bytes()
            self.convert("-o", f"perf.data/{name}", status=1)
            self.assertEqual((self.dir / "perf.data" / name).read_bytes(), before)
        (self.dir / "perf.data/data.0").write_bytes(bytes(8))
        self.assertIn("data.0: damaged at offset 0", self.convert(status=1))

    @harness.counts_samples
    def test_bad_files_leave_the_old_recording(self):
        self.perf("-N", "-k", 1)
        self.convert()
        before, whole = (self.dir / "jitscope.rec").read_bytes(), (self.dir / "perf.data").read_bytes()
        start = int.from_bytes(whole[40:48], "little")
        for contents, message in ((b"", "PERFILE2"), (b"2ELIFREP" * 4, "big-endian"), (whole[:60], "offset 16"),
                                  (whole[:start] + bytes(8) + whole[start + 8:], f"offset {start}")):
            (self.dir / "bad").write_bytes(contents)
            self.assertIn(message, self.convert("bad", status=1))
        self.assertIn("cannot read", self.convert("absent", status=1))
        self.convert("-o", "perf.data", status=2)
        self.assertEqual((self.dir / "jitscope.rec").read_bytes(), before)

        os.truncate(self.dir / "perf.data", start + int.from_bytes(whole[48:56], "little") - 3)
        self.assertIn("ends early", self.convert())
        self.assertIn("alpha", self.self_samples())


if __name__ == "__main__":
    harness.main()
