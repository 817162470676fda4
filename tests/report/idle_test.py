"""Which waits are left out of wall time as idle."""
import harness
import recordings
from recordings import LIBC, Timed, add_pool

JVM = "/jdk/lib/server/libjvm.so"
CONDITION = f"pthread_cond_wait@{LIBC}"
MUTEX = f"___pthread_mutex_lock@{LIBC}"
SLEEP = f"clock_nanosleep@{LIBC}"


def java(*names):
    return [f"{name}@[jvm]" for name in names]


def python(name, file):
    return f"{name}@[jit]@/usr/lib/python3.11/{file}.py:1"


def locks():
    """Four workers take turns to sleep in `holder`, beside the JVM's own threads."""
    recording = Timed()
    holder = [*java("java.lang.Thread.run", "Locks.request"), "Locks.holder@[jvm]@Locks.java:3"]
    for tid in range(200, 204):
        for _ in range(10):
            recording.wait(74, *holder, f"ObjectMonitor::enter(JavaThread*)@{JVM}", CONDITION, tid=tid)
            recording.wait(25, *holder, *java("java.lang.Thread.sleep"), f"JVM_Sleep@{JVM}", CONDITION, tid=tid)
            recording.compute(1, *java("java.lang.Thread.run", "Locks.request", "Locks.format"), tid=tid)
    for tid in range(300, 310):
        recording.wait(1000, f"helper{tid}@{JVM}", CONDITION, tid=tid)
    recording.wait(1000, *java("java.lang.ref.Finalizer$FinalizerThread.run", "java.lang.Object.wait"), tid=310)
    recording.compute(10, *java("Locks.main"))
    recording.wait(990, f"jni_DestroyJavaVM@{JVM}", CONDITION)
    return recording


class Idle(recordings.TestCase):
    def idle(self, recording, *flags):
        """The threads and seconds that are left out."""
        self.use(recording)
        report = self.json("report", *flags)
        return report["idle_threads"], report["idle_time"]

    def waiters(self):
        return [wait["name"] for wait in self.json("report")["waits"]]

    def test_a_jvm_leads_to_the_holder_of_the_lock(self):
        self.assertEqual(self.idle(locks()), (12, 11.99))
        self.assertIn("Left out: 11.99 s in which 12 threads had nothing to do; --idle shows it.\n",
                      self.text("report"))
        self.assertIn("\n\nWaiting Seconds Threads Call Function Line\n"
                      "98.8% 3.960 4 futex Locks.holder Locks.java:3\n\n",
                      self.text("report"))

    def test_exports_leave_it_out_and_say_so(self):
        self.use(locks())
        self.assertEqual(sum(count for _, count in self.stacks()), 4010)
        self.assertEqual(sum(count for _, count in self.stacks("--idle")), 16000)
        for format in "folded", "pprof", "speedscope":
            self.assertIn("12 threads had nothing", self.jitscope("report", "--format", format).stderr)

    def test_asking_for_threads_or_names_leaves_nothing_out(self):
        for flags in ["--idle"], ["--thread", 300], ["--name", "helper"], ["--by", "thread"]:
            self.assertEqual(self.idle(locks(), *flags), (0, 0))
        self.assertEqual(self.idle(locks(), "--from", 0.5), (12, 6))

    def test_a_pool_is_idle_between_its_tasks_but_not_in_them(self):
        executor = "java.util.concurrent.ThreadPoolExecutor"
        worker = python("_worker", "concurrent/futures/thread")
        for between, within in [
                (java(f"{executor}.runWorker", f"{executor}.getTask", "jdk.internal.misc.Unsafe.park"),
                 java(f"{executor}.runWorker", "App.handle", "jdk.internal.misc.Unsafe.park")),
                (java("java.util.TimerThread.mainLoop", "java.lang.Object.wait"),
                 java("java.util.TimerThread.mainLoop", "App.run", "java.lang.Object.wait")),
                ([worker, "_queue_SimpleQueue_get@/py/lib-dynload/_queue.cpython-311-x86_64-linux-gnu.so"],
                 [worker, python("_WorkItem.run", "concurrent/futures/thread"), "time_sleep@/bin/python3.11"]),
                (["worker@/bin/node", "uv_cond_wait@/bin/node", CONDITION],
                 ["worker@/bin/node", "uv__fs_work@/bin/node", f"fsync@{LIBC}"])]:
            recording = Timed()
            recording.compute(1, "script@[jit]", tid=200)
            recording.wait(980, *between)
            recording.wait(20, *within)
            self.assertEqual(self.idle(recording), (1, 0.98), between)

    def test_a_runtime_whose_frames_are_unread_has_no_helpers(self):
        recording = add_pool(Timed(), 1, 1000, f"JVM_Sleep@{JVM}")
        recording.compute(10, "main")
        self.assertEqual(self.idle(recording), (0, 0))

    def test_a_native_pool_is_found_by_its_stack(self):
        self.assertEqual(self.idle(add_pool(recordings.request(), 4, 1000, "sleeper", SLEEP)), (4, 4))
        self.assertEqual(self.idle(add_pool(recordings.request(), 3, 1000, "sleeper", SLEEP)), (0, 0))

    def test_a_pool_with_a_little_work_is_idle_only_if_it_listens(self):
        for wait, expected in (CONDITION, (8, 7.6)), (SLEEP, (0, 0)):
            recording = add_pool(Timed(), 8, 950, "worker", wait)
            add_pool(recording, 8, 50, "worker", "handle", f"read@{LIBC}", call="read")
            recording.wait(1000, "main", f"accept@{LIBC}", call="accept")
            self.assertEqual(self.idle(recording), expected)

    def test_threads_that_contend_for_a_lock_are_not_idle(self):
        for count in 40, 400:
            recording = add_pool(recordings.request(), count, 1000 - 1000 / count, "take_turn", f"syscall@{LIBC}")
            add_pool(recording, count, 1000 / count, "take_turn", SLEEP)
            self.assertEqual(self.idle(recording), (0, 0))
        self.assertEqual(self.idle(add_pool(recordings.request(), 40, 1000, "starved", MUTEX)), (0, 0))

    def test_a_program_that_only_sleeps_shows_everything(self):
        recording = add_pool(Timed(), 1000, 1000, "sleeper", SLEEP)
        recording.compute(20, "main")
        recording.wait(980, "main", SLEEP)
        self.assertEqual(self.idle(recording), (0, 0))
        self.assertEqual(self.waiters(), ["sleeper", "main"])

    def test_a_runtime_with_nothing_to_do_shows_everything(self):
        recording = add_pool(Timed(), 2, 1000, *java("java.util.concurrent.ThreadPoolExecutor.getTask"))
        self.assertEqual(self.idle(add_pool(recording, 1, 1000, f"helper@{JVM}", first_tid=300)), (0, 0))

    def test_a_runtimes_helpers_do_not_bury_a_thread_that_hangs(self):
        recording = add_pool(Timed(), 10, 1000, f"helper@{JVM}", CONDITION)
        recording.wait(1000, *java("App.hang", "java.lang.Object.wait"))
        self.assertEqual(self.idle(recording), (10, 10))
        self.assertEqual(self.waiters(), ["App.hang"])


harness.main()
