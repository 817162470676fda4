"""jitscope attach, with each sampler."""
import os
import shutil
import signal
from pathlib import Path

import harness
from harness import JITSCOPE
from sampling import CROWD, SAMPLERS, SamplingTest, status_of

NOBODY = 65534


class AttachTest(SamplingTest):
    def serve(self, output, *wrapper):
        target = self.start(*wrapper, CROWD, "serve", output)
        self.remove_maps_later(target.pid)
        self.assertEqual(target.stdout.readline(), "ready\n")
        return target

    def attach(self, pid, sampler, *flags):
        recorder = self.start(JITSCOPE, "attach", pid, "--sampler", sampler, "-F", 1000, *flags)
        self.assertTrue(any("attached to" in line for line in recorder.stderr))
        return recorder

    def work(self, target):
        print("w", end="", file=target.stdin, flush=True)
        self.assertEqual(target.stdout.readline(), "done\n")

    def assert_early_and_late(self):
        self.assert_shares(self.self_samples(), {"early": 1, "late": 1}, points=8)

    @harness.counts_samples
    def test_old_and_new_threads_and_code_until_ctrl_c(self):
        for sampler in SAMPLERS:
            for output in ("map", "dump"):
                with self.subTest(sampler=sampler, output=output):
                    target = self.serve(output)
                    recorder = self.attach(target.pid, sampler)
                    self.work(target)
                    recorder.send_signal(signal.SIGINT)
                    self.assert_status(recorder.wait(), 0)
                    self.assert_early_and_late()
                    self.assertEqual(status_of(target.pid, "TracerPid"), "0")
                    self.assertEqual(Path(f"/tmp/perf-{target.pid}.map").exists(), output == "map")

    @harness.counts_samples
    def test_other_namespaces_until_the_exit(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                target = self.serve("map", "unshare", "--user", "--map-root-user", "--pid", "--mount", "--kill-child",
                                    "sh", "-c", 'exec 3<"$0"; mount -t tmpfs none /tmp; exec /proc/self/fd/3 "$@"')
                inner = Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text().strip()
                recorder = self.attach(inner, sampler)
                self.work(target)
                target.stdin.close()
                self.assert_status(recorder.wait(), 0)
                self.assertIn("has ended", recorder.stderr.read())
                self.assert_early_and_late()

    @harness.counts_samples
    def test_the_live_code_of_libjitscope_for_a_duration(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                target = self.start(harness.BUILD / "minijit", env={**os.environ, "JITSCOPE_SINKS": "attach"})
                self.wait_until(lambda: int(Path(f"/proc/{target.pid}/schedstat").read_text().split()[0]) > 3e7)
                self.assert_status(self.attach(target.pid, sampler, "--duration", 0.2).wait(), 0)
                target.kill()
                self.assertIn("fib_left", self.self_samples())
                self.assertNotIn("[unknown]", self.self_samples())

    def test_the_target_outlives_a_killed_recorder(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                target = self.serve("dump")
                recorder = self.attach(target.pid, sampler)
                print("w", end="", file=target.stdin, flush=True)
                recorder.kill()
                self.assertEqual(target.stdout.readline(), "done\n")
                self.wait_until(lambda: status_of(target.pid, "TracerPid") == "0")

    def test_a_wait_goes_on_through_the_attach_and_its_end(self):
        script = ("import ctypes, select; waiting = select.epoll(); waiting.register(0, select.EPOLLIN); "
                  "print(flush=True);"
                  "print(ctypes.CDLL(None).epoll_wait(waiting.fileno(), ctypes.create_string_buffer(12), 1, 100000))")
        target = self.start("python3", "-S", "-c", script)
        target.stdout.readline()
        self.wait_until(lambda: status_of(target.pid, "State") == "S")
        recorder = self.attach(target.pid, "timer", "--duration", 0.2)
        target.send_signal(signal.SIGWINCH)
        self.assert_status(recorder.wait(), 0)
        self.wait_until(lambda: status_of(target.pid, "TracerPid") == "0")
        self.assertEqual(target.communicate("\n")[0], "1\n")

    @harness.counts_samples
    def test_a_map_from_an_earlier_process_is_not_used(self):
        for age, name in (0, "early"), (5, "[unknown]"):
            target = self.serve("map")
            if age:
                os.utime(f"/tmp/perf-{target.pid}.map", (0, os.stat("/proc/self").st_mtime - age))
            recorder = self.attach(target.pid, "perf")
            self.work(target)
            recorder.send_signal(signal.SIGINT)
            self.assert_status(recorder.wait())
            self.assertEqual({"early", "[unknown]"} & set(self.self_samples()), {name})

    def refusal(self, *arguments, program=JITSCOPE, status=1, **options):
        said = self.call(program, "attach", *arguments, status=status, **options).stderr
        self.assertFalse(list(self.dir.glob("jitscope.rec*")))
        return said

    def test_a_process_that_is_gone(self):
        target = self.start("true")
        self.wait_until(lambda: status_of(target.pid, "State") == "Z")
        self.assertIn("has ended", self.refusal(target.pid))
        target.wait()
        self.assertIn(f"there is no process {target.pid}", self.refusal(target.pid))

    def test_a_process_that_is_not_ours(self):
        if os.geteuid() == 0:
            self.dir.chmod(0o755)
            said = self.refusal(os.getpid(), program=shutil.copy(JITSCOPE, self.dir), user=NOBODY)
        else:
            said = self.refusal(1)
        self.assertRegex(said, "belongs to user 0; run jitscope as that user, or as root")

    def test_a_thread_and_a_process_that_is_traced_already(self):
        target = self.serve("dump")
        thread = max(set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)})
        self.assertIn(f"is a thread of process {target.pid}", self.refusal(thread))
        self.attach(target.pid, "timer", "-o", "first.rec")
        self.assertIn("already traced", self.refusal(target.pid, "--sampler", "timer"))

    def test_bad_arguments(self):
        for arguments in ((), ("node",), (0,), (12, 13), (12, "--duration", "0"), (12, "--duration", "nan")):
            self.refusal(*arguments, status=2)


if __name__ == "__main__":
    harness.main()
