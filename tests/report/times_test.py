"""User, system and wall time, in every format."""
import json

import harness
import recordings
from recordings import LIBC, Timed


def seconds(report):
    return report["samples"] / report["frequency"]


class CpuTime(recordings.TestCase):
    def test_the_heading_has_the_kernels_count(self):
        self.use(recordings.request(wall=False))
        self.assertIn("300 samples, 0.30 s of CPU time (0.10 s user, 0.20 s system) in 1.00 s elapsed\n",
                      self.text("report"))
        self.assertIn("Old: 0.30 s of CPU time in 300 samples (0.10 s user, 0.20 s system, 1.00 s elapsed)",
                      self.text("diff", "jitscope.rec", "jitscope.rec"))
        report = self.json("report")
        self.assertEqual([report[key] for key in ("time", "cpu_time", "user_time", "system_time", "duration")],
                         ["cpu", 0.3, 0.1, 0.2, 1])
        self.assertEqual(report["states"], {"user": 0.1, "kernel": 0.2, "runnable": 0, "waiting": 0})

    def test_samples_beyond_the_count_are_added_by_their_states(self):
        for user, system, expected in (0, 0, [0.3, 0.1]), (100, 100, [0.25, 0.15]), (400, 200, [0.4, 0.2]):
            recording = Timed(wall=False, user=user, system=system)
            recording.spend(300, "user", "main")
            recording.spend(100, "kernel", "main", "[kernel]")
            self.use(recording)
            report = self.json("report")
            self.assertEqual([report["user_time"], report["system_time"]], expected)

    def test_system_time_that_was_never_measured_is_not_called_zero(self):
        self.assertNotIn("system", self.text("report"))
        self.assertIsNone(self.json("report")["system_time"])

    def test_a_run_that_mostly_waited_names_the_flag(self):
        self.use(recordings.request(wall=False))
        self.assertRegex(self.text("report"), "mostly waiting: its CPU time is 30.0% .* --wall")
        for wall, user, elapsed in (False, 600, 1000), (False, 10, 150), (False, 0, 1000), (True, 10, 1000):
            recording = Timed(wall, user=user)
            recording.compute(1, "main")
            recording.clocks[0] = elapsed * recordings.MILLISECOND
            self.use(recording)
            self.assertEqual(self.json("report", "--time", "cpu")["notes"], [])

    def test_the_kernel_and_marks_have_kinds(self):
        recording = recordings.request()
        recording.spend(1, "kernel", "main", "vfs_read@[kernel.kallsyms]")
        recording.spend(1, "user", "[not sampled: set-ID program]")
        self.use(recording)
        self.assertEqual({row["name"]: row["kind"] for row in self.json("report")["rows"] if row["self"]},
                         {"compute": "native", "[kernel: read]": "kernel", "vfs_read": "kernel",
                          "[runnable]": "off-cpu", "[waiting: poll]": "off-cpu",
                          "[not sampled: set-ID program]": "unsampled"})

    def test_fractions_of_samples_do_not_inflate_folded_stacks(self):
        recording = Timed(wall=False)
        for i in range(200):
            recording.spend(0.1, "user", "short", f"f{i}")
        recording.spend(20.3, "user", "long")
        self.use(recording)
        for root in "short", "long":
            self.assertEqual(sum(count for stack, count in self.stacks() if stack[0] == root), 20)
        self.assertNotIn(0, [count for _, count in self.stacks()])


class WallTime(recordings.TestCase):
    def setUp(self):
        super().setUp()
        self.use(recordings.request())

    def test_it_is_the_default_and_leads_with_the_waits(self):
        self.assertIn("1000 samples, 1.00 s of wall time, 0.30 s of CPU time (0.10 s user, 0.20 s system) in 1.00 s "
                      "elapsed\nThreads spent 0.10 s running, 0.20 s in the kernel, 0.10 s runnable and 0.60 s "
                      "waiting.\n\nWaiting Seconds Threads Call Function Line\n"
                      "60.0% 0.600 1 poll fetch app.c:7\n\nSelf", self.text("report"))
        report = self.json("report")
        self.assertEqual((report["time"], seconds(report)), ("wall", 1))
        self.assertEqual(report["waits"], [{"name": "fetch", "module": "/bin/app", "file": "app.c", "line": 7,
                                            "samples": 600, "seconds": 0.6, "threads": 1,
                                            "calls": [{"name": "poll", "seconds": 0.6}]}])

    def test_cpu_time_is_that_of_a_recording_without_waits(self):
        self.use(recordings.request(wall=False), "cpu.rec")
        self.assertEqual(self.json("report", "--time", "cpu") | {"notes": []},
                         self.json("report", "cpu.rec") | {"notes": []})

    def test_every_format_gives_both(self):
        for time, total in ("cpu", 300), ("wall", 1000):
            self.assertEqual(sum(count for _, count in self.stacks("--time", time)), total)
            export = json.loads(self.jitscope("report", "--format", "speedscope", "--time", time).stdout)
            self.assertAlmostEqual(sum(export["profiles"][0]["weights"]), total / 1000)
            self.assertEqual(self.json("report", "--tree", "--time", time)["rows"][0]["total"], total)
            self.assertEqual(self.json("annotate", "main", "--time", time)["function"]["total"], total)
            self.assertEqual(self.json("diff", "jitscope.rec", "jitscope.rec", "--time", time)["samples"], total)
            page = self.jitscope("report", "--format", "html", "--time", time, text=False).stdout
            self.assertRegex(recordings.page_data(page), f'"time": ?"{time}"'.encode())

    def test_it_needs_waits(self):
        self.use(recordings.request(wall=False), "cpu.rec")
        for words in ("report", "cpu.rec"), ("diff", "jitscope.rec", "cpu.rec"), ("annotate", "cpu.rec", "main"):
            self.assertRegex(self.refusal(*words, "--time", "wall"), "cpu.rec holds no waits.* --wall")
        self.assertIn("--wall", self.refusal("report", "cpu.rec", "--idle"))
        self.assertIn("--idle is for", self.refusal("report", "--idle", "--time", "cpu", status=2))

    def test_a_span_takes_its_part_of_a_long_sample(self):
        for flags, waited in (("--from", 0.5, "--to", 0.75), 0.25), (("--to", 0.5), 0.1), (("--from", 0.9), 0.1), \
                             (("--to", 0.4), 0), (("--from", 1), 0):
            self.assertEqual(self.json("report", *flags)["states"]["waiting"], waited)
        recording = Timed(wall=False)
        recording.spend(1000, "user", "[not sampled: set-ID program]")
        self.use(recording)
        self.assertEqual(seconds(self.json("report", "--from", 0.2, "--to", 0.5)), 0.3)

    def test_threads_are_split_by_state(self):
        self.assertIn("100.0% 1000 0.100 s 0.200 s 0.100 s 0.600 s 100 main-thread",
                      self.text("report", "--by", "thread"))
        self.assertEqual(self.json("report", "--by", "thread")["rows"][0]["states"],
                         {"user": 0.1, "kernel": 0.2, "runnable": 0.1, "waiting": 0.6})

    def test_a_wait_is_charged_past_the_libraries(self):
        python = "/opt/python3.11/lib/python3.11"
        recording = Timed()
        recording.wait(40, "App.get@[jvm]", "java.util.concurrent.FutureTask.get@[jvm]", "Unsafe_Park@/jdk/libjvm.so")
        recording.wait(30, f"query@[jit]@{python}/site-packages/db.py:3",
                       f"SocketIO.readinto@[jit]@{python}/socket.py:9",
                       "sock_recv@/py/lib-dynload/_socket.cpython-311-x86_64-linux-gnu.so", f"recv@{LIBC}")
        recording.wait(20, "main", "guard", "std::mutex::lock()", f"pthread_mutex_lock@{LIBC}")
        recording.wait(10, "uv__io_poll@/bin/node", f"epoll_pwait@{LIBC}")
        recording.spend(5, "waiting", "[waiting]")
        self.use(recording)
        self.assertEqual([wait["name"] for wait in self.json("report")["waits"]],
                         ["App.get", "query", "guard", "uv__io_poll", "[waiting]"])

    def test_waits_do_not_hide_that_code_is_unnamed(self):
        unnamed = Timed()
        unnamed.sample(10, 0x900000)
        unnamed.wait(10_000, "main")
        self.use(unnamed)
        self.assertIn("100% of the samples on the CPU are in unnamed JIT code", self.text("report"))

    def test_a_diff_with_a_recording_without_waits_is_of_cpu_time(self):
        self.use(recordings.request(wall=False), "cpu.rec")
        for pair in ("cpu.rec", "jitscope.rec"), ("jitscope.rec", "cpu.rec"):
            diff = self.json("diff", *pair)
            self.assertEqual((diff["time"], diff["old"]["time"]), ("cpu", "cpu"))
            self.assertEqual({row["change"] for row in diff["rows"]}, {0})

    def test_one_long_wait_is_no_evidence_but_many_are(self):
        self.use(recordings.waiting_for(1000), "old.rec")
        self.use(recordings.waiting_for(2000), "new.rec")
        rows = {row["name"]: (row["total_change"], row["total_noise"])
                for row in self.json("diff", "old.rec", "new.rec")["rows"]}
        self.assertEqual((rows["once"], rows["often"]), ((1, True), (1, False)))


harness.main()
