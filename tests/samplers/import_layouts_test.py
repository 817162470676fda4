"""jitscope import, on files from other processors, kernels and releases of perf. Where it can, perf is the judge."""
import json
import struct
from pathlib import Path

import harness
import perf_data
from harness import JITSCOPE
from importing import ImportingTest
from perf_data import (CACHE, CALLCHAIN, CONTEXT_DEFERRED, CONTEXT_KERNEL, CONTEXT_USER, HARDWARE, ID, IP, KERNEL,
                       KERNEL_START, PERIOD, PID, RAW, READ, SOFTWARE, TID, TIME, PerfData, record, text, words)

PPROF = next(Path("/usr/lib/go-1.19/pkg/tool").glob("*/pprof"))
PROGRAM, LIBRARY, GENERATED = 0x400000, 0x7f0000000000, 0x10000
USUAL = IP | TID | TIME | ID | PERIOD


def started(data):
    data.map_kernel()
    data.name("program")
    data.map(PROGRAM, "/absent/program")
    data.map(LIBRARY, "/absent/libwork.so")
    return data


class LayoutsTest(ImportingTest):
    def use(self, contents, *flags):
        (self.dir / "perf.data").write_bytes(contents)
        return self.convert(*flags)

    def compare(self, contents, *names):
        (self.dir / "perf.data").write_bytes(contents)
        self.assert_as_in_perf(*names)

    def output(self, *flags):
        return self.call(JITSCOPE, "report", *flags).stdout

    def pprof(self, *flags):
        self.output("--format", "pprof", "-o", "profile.pb.gz")
        return self.call(PPROF, *flags, "profile.pb.gz", env={"PPROF_TMPDIR": self.dir}).stdout

    def unequal_cycles(self, scale=1):
        data = started(PerfData().event(flags=perf_data.FREQUENCY))
        for address, period, misc in ((KERNEL_START, 1, KERNEL), (LIBRARY, 9_999 * scale, 2), (PROGRAM, 90_000, 2)):
            data.sample(address, period, misc)
        return data.file()

    def test_a_few_samples_of_very_unequal_periods(self):
        self.compare(self.unequal_cycles(), "cycles")
        self.assertRegex(self.output("--by", "module"), r"3 samples of cycles(.|\n)*90.0% +3 +program.*\n *10.0%")
        self.assertAlmostEqual(sum(count for _, count in self.stacks()), 100_000, delta=2)
        self.assertRegex(self.pprof("-top"), "Type: cycles(.|\n)*Total samples = 100000")
        self.assertIn("Total samples = 3 ", self.pprof("-top", "-sample_index=samples"))

    def test_weights_are_not_taken_for_many_samples_in_a_diff(self):
        self.use(self.unequal_cycles(scale=5), "-o", "old.rec")
        self.use(self.unequal_cycles())
        diff = self.call(JITSCOPE, "diff", "old.rec", "jitscope.rec", "--shares", "--format", "json")
        rows = json.loads(diff.stdout)["rows"]
        self.assertAlmostEqual(max(row["change"] for row in rows), 90 - 100 * 90 / 140, delta=0.1)
        self.assertTrue(all(row["noise"] for row in rows))

    def test_cycles_give_no_seconds(self):
        self.use(self.unequal_cycles())
        self.assertEqual(self.report()["frequency"], 0)
        self.assertNotIn("s of CPU time", self.output())
        self.assertNotIn("seconds", self.output("--format", "speedscope") + self.pprof("-raw"))

    def test_a_clock_gives_the_sum_of_its_periods(self):
        for periods in ((300_000_000,) * 10, (3_000_000_000,), (1_000, 2_999_999_000)):
            data = started(PerfData().event(SOFTWARE))
            for period in periods:
                data.sample(PROGRAM, period)
            self.use(data.file())
            self.assertIn(" 3.00 s of CPU time", self.output())
            self.assertIn("Total samples = 3s", self.pprof("-top"))

    def test_a_clock_whose_samples_have_no_periods(self):
        data = started(PerfData(IP | TID | TIME).event(SOFTWARE, flags=perf_data.FREQUENCY, period=50))
        data.sample(PROGRAM)
        self.use(data.file())
        self.assertIn(" 0.02 s of CPU time", self.output())

    def test_the_kernel_its_modules_and_idle_cpus(self):
        data = started(PerfData().event())
        modules = 0xffffffffc0000000
        data.map_kernel(modules, "/lib/modules/1/kernel/snd-pcm.ko.xz")
        data.map_kernel(modules + 0x100000, "[ext4]")
        bpf = modules + 0x200000
        data.side_band(17, words(bpf) + struct.pack("<IHH", 64, 1, 0) + text("bpf_prog_1_filter"), 0)
        data.map(LIBRARY + 0x1000, "[vdso]")
        for number, address in enumerate((KERNEL_START, modules, modules + 0x100000, bpf, bpf + 64), 1):
            data.sample(address, 1000 * number, KERNEL)
        data.side_band(17, words(bpf) + struct.pack("<IHH", 64, 1, 1) + text("bpf_prog_1_filter"), 0)
        data.sample(bpf, 500, KERNEL)
        data.sample(KERNEL_START, 20_000, KERNEL, pid=0)
        data.sample(KERNEL_START, 700, KERNEL, pid=-1)
        data.sample(LIBRARY + 0x1000)
        self.compare(data.file(), "cycles")
        self.assertLessEqual({"[snd_pcm]", "[ext4]", "bpf_prog_1_filter", "[vdso]"}, set(self.modules()))
        self.assertEqual(self.report()["rows"][0]["name"], "[idle]")
        self.assertEqual(self.report("--by", "thread")["rows"][0]["name"], "swapper")
        self.assertNotIn("JIT", self.notes())

    def test_a_guest_is_not_taken_for_the_host(self):
        data = started(PerfData().event())
        data.sample(PROGRAM, 1000)
        data.sample(KERNEL_START, 3000, perf_data.GUEST_KERNEL)
        self.use(data.file())
        self.assertEqual(self.modules(), {"program": 25, "[guest]": 75})

    def test_events_without_names_are_spelled_as_in_perf(self):
        data = PerfData()
        for event in ((HARDWARE, 1), (HARDWARE, 0, None, perf_data.EXCLUDE_KERNEL | perf_data.EXCLUDE_HV),
                      (HARDWARE, 0, None, 2 * perf_data.PRECISE), (SOFTWARE, 2), (CACHE, 0x10002), (RAW, 0x1c4),
                      (9, 1)):
            data.event(*event)
        for number in range(1, 8):
            started(data).sample(PROGRAM, event=number)
        names = "instructions", "cycles:uH", "cycles:ppH", "page-faults", "LLC-load-misses", "raw 0x1c4"
        self.compare(data.file(), *names, "unknown attr type: 9")

    def test_a_sample_of_no_known_event_is_left_out(self):
        data = started(PerfData().event().event(RAW))
        data.sample(PROGRAM)
        data.sample(LIBRARY, event=99)
        self.use(data.file())
        self.assertEqual(self.modules(), {"program": 100})

    def test_names_that_come_later_in_a_stream(self):
        data = started(PerfData().event(perf_data.TRACEPOINT, 316).event(RAW))
        layout = b"name: sched_switch\nID: 316\nformat:\n"
        tracing = (b"\x17\x08Dtracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + words(0) +
                   b"header_event\0" + words(0) + struct.pack("<II", 0, 1) + b"sched\0" +
                   struct.pack("<IQ", 1, len(layout)) + layout).ljust(128, b"\0")
        data.records += [record(66, words(len(tracing))) + tracing, record(78, words(2, 2) + text("uops"))]
        data.sample(PROGRAM)
        data.sample(PROGRAM, event=2)
        self.assertRegex(self.use(data.stream()), r"Only sched:sched_switch was imported\. .* another:\s+uops")

    def test_old_and_new_headers_and_attributes(self):
        for size, header in ((64, (b"PERFFILE", 104)), (72, (b"PERFFILE", 72)), (96, ()), (200, ())):
            data = started(PerfData(attribute_size=size).event())
            data.sample(PROGRAM)
            self.use(data.file(*header))
            self.assertEqual(self.modules(), {"program": 100})

    def test_mappings_from_before_they_had_protection_bits(self):
        data = PerfData().event()
        for start, path in (PROGRAM, "/absent/program"), (LIBRARY, "[vdso]"):
            data.side_band(10, struct.pack("<ii", PID, PID) + words(start, 0x1000, 0, 1, 2, 3) + text(path))
            data.sample(start)
        self.use(data.file())
        self.assertEqual(self.modules(), {"program": 50, "[vdso]": 50})

    def test_without_times_the_order_of_the_file_counts(self):
        for fields, flags in (USUAL, perf_data.EXCLUDE_GUEST), (IP | TID, perf_data.EXCLUDE_GUEST):
            data = started(PerfData(fields, flags).event())
            data.sample(LIBRARY)
            data.fork(PID + 1)
            data.map(LIBRARY, "/absent/libnext.so")
            data.sample(LIBRARY, time=10**9)
            data.name("child", pid=PID + 1, misc=perf_data.EXEC)  # from another CPU's ring
            data.sample(PROGRAM, pid=PID + 1)
            self.compare(data.file(), "cycles")
            self.assertEqual(len(self.modules()), 3)
            self.assertLess(self.report()["duration"], 0.1)

    def test_samples_without_threads(self):
        data = started(PerfData(IP | TIME).event())
        data.sample(KERNEL_START, misc=KERNEL)
        data.sample(PROGRAM)
        self.compare(data.file(), "cycles")

    def test_records_out_of_order_and_samples_after_an_exit(self):
        data = started(PerfData().event())
        fork_time = data.time + 1
        data.sample(LIBRARY, pid=PID + 1)
        data.fork(PID + 1, time=fork_time)
        data.exit()
        data.sample(PROGRAM, tid=PID + 2)
        self.use(data.file())
        self.assertEqual(self.modules(), {"program": 50, "libwork.so": 50})

    def test_lost_samples_count_once(self):
        for reports in ([(2, words(1, 7))], [(13, words(7))], [(2, words(1, 7)), (13, words(7))]):
            data = started(PerfData().event())
            data.sample(PROGRAM)
            for kind, body in reports:
                data.side_band(kind, body)
            self.use(data.file())
            self.assertEqual(self.report()["lost_samples"], 7)

    def test_the_counts_of_a_group_weigh_its_members(self):
        with_ids_in_a_group = 4 | 8
        data = PerfData(USUAL | READ)
        started(data.event(read_format=with_ids_in_a_group).event(config=1, read_format=with_ids_in_a_group))
        for address, cycles, instructions in (PROGRAM, 100, 10), (LIBRARY, 400, 10), (LIBRARY, 500, 100):
            data.sample(address, counts=(2, cycles, 1, instructions, 2))
        self.compare(data.file(), "cycles", "instructions")
        self.assertEqual(round(self.modules()["libwork.so"]), 90)

    def test_both_kinds_of_core_make_one_profile(self):
        for atom, core in (((HARDWARE, 10 << 32), (HARDWARE, 4 << 32)), ((10, 0x3c), (RAW, 0x13c))):
            data = PerfData().event(*atom, "cpu_atom/cycles/P").event(HARDWARE, 4 << 32 | 1, "cpu_core/instructions/")
            started(data.event(*core, "cpu_core/cycles/P"))
            for event, address, period in (1, LIBRARY, 1000), (2, LIBRARY, 5000), (3, PROGRAM, 3000):
                data.sample(address, period, event=event)
            for flags in (), ("--event", "cycles"):
                self.use(data.file(), *flags)
                self.assertEqual(self.modules(), {"libwork.so": 25, "program": 75})
                self.assertEqual(self.report()["sampler"], "cpu_atom/cycles/P + cpu_core/cycles/P")
            self.convert("--event", "cpu_core/cycles/P")
            self.assertEqual(self.modules(), {"program": 100})

    def with_functions(self, *names):
        data = started(PerfData(USUAL | CALLCHAIN).event())
        data.map(GENERATED, "//anon")
        addresses = range(GENERATED, GENERATED + 0x100 * len(names), 0x100)
        lines = (f"{address:x} 100 {name}\n" for address, name in zip(addresses, names))
        (self.dir / f"perf-{PID}.map").write_text("".join(lines))
        return data, [address + 8 for address in addresses]

    def test_deferred_chains_join_their_samples(self):
        data, (leaf, first, second) = self.with_functions("leaf", "first", "second")
        for _ in range(2):
            data.sample(KERNEL_START, misc=KERNEL, chain=(CONTEXT_KERNEL, KERNEL_START, CONTEXT_DEFERRED, 7))
        data.deferred_chain(8, (leaf, second), tid=PID + 1, time=data.time + 10**7)  # from another CPU's ring
        data.sample(leaf, tid=PID + 1, chain=(CONTEXT_DEFERRED, 8))
        data.sample(leaf, tid=PID + 2, chain=(CONTEXT_DEFERRED, 7))
        data.deferred_chain(7, (leaf, first))
        self.use(data.file())
        self.assertEqual({";".join(stack): count for stack, count in self.stacks()},
                         {"first;leaf;[kernel]": 2, "second;leaf": 1, "[cut short];leaf": 1})

    def test_a_perf_map_names_code_in_a_file_that_is_gone(self):
        data, (leaf,) = self.with_functions("leaf")
        data.map(GENERATED, "/memfd:code (deleted)")
        data.sample(leaf)
        self.use(data.file())
        self.assertEqual(self.self_samples(), {"leaf": 1})

    def test_callers_in_absent_binaries_are_kept(self):
        data = started(PerfData(USUAL | CALLCHAIN).event())
        data.sample(LIBRARY, chain=(CONTEXT_USER, LIBRARY, PROGRAM + 8))
        self.use(data.file())
        rows = self.report("--by", "module")["rows"]
        self.assertEqual([(Path(row["name"]).name, row["total"]) for row in rows], [("libwork.so", 1), ("program", 1)])

    def test_a_precise_sample_is_at_its_own_address(self):
        data, (sampled, interrupted, caller) = self.with_functions("sampled", "interrupted", "caller")
        data.sample(sampled, chain=(CONTEXT_USER, interrupted, caller))
        self.use(data.file())
        self.assertEqual([";".join(stack) for stack, _ in self.stacks()], ["caller;sampled"])

    def test_a_hardware_trace_is_passed_over(self):
        data = started(PerfData().event())
        data.records.append(record(71, words(24, 0, 0, 0, 0)) + bytes(24))
        data.sample(PROGRAM)
        self.assertIn("--itrace", self.use(data.file()))
        self.assertEqual(self.modules(), {"program": 100})

    def test_no_samples(self):
        self.assertRegex(self.use(started(PerfData().event()).file()), "0 samples of cycles(.|\n)*has no samples")
        self.assertEqual(self.report()["rows"], [])

    def test_too_many_events_are_refused(self):
        data = PerfData()
        for _ in range(4097):
            data.event()
        (self.dir / "perf.data").write_bytes(data.stream())
        self.assertIn("at most 4096 events", self.convert(status=1))

    def test_records_that_were_counted_first_are_still_used(self):
        data = PerfData(IP | TID, flags=0).event()
        data.name("early")
        data.records *= 200_000
        data.name("late")
        data.sample(PROGRAM)
        self.use(data.stream())
        self.assertEqual([(row["name"], row["self"]) for row in self.report("--by", "thread")["rows"]], [("late", 1)])


if __name__ == "__main__":
    harness.main()
