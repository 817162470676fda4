"""The recording file: private, never silently replaced, and readable whatever ends the recorder."""
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import time

import harness
from harness import JITSCOPE
from shares import SharesTest

CHURN = harness.PROGRAMS / "churn"
KILLS = int(os.environ.get("JITSCOPE_KILLS", 6))


def chunk_of_samples(declared_size, blocks):
    """Its zstd frame has this many blocks of four bytes, each of which expands to 128 KiB."""
    block = 128 << 10 << 3 | 2
    frame = struct.pack("<IBQ", 0xfd2fb528, 0xe0, declared_size) + struct.pack("<I", block) * (blocks - 1)
    frame += struct.pack("<I", block | 1)
    head = bytes([2, 0, 0, len(frame) & 0x7f | 0x80, len(frame) >> 7])
    return head + bytes([~sum(head) & 0xff]) + frame


class FileTest(SharesTest):
    def test_it_is_private_and_the_earlier_one_is_kept(self):
        self.record("true", umask=0)
        recording = self.dir / "jitscope.rec"
        self.assertEqual(recording.stat().st_mode & 0o777, 0o600)
        first = recording.read_bytes()
        self.assertIn("the earlier recording is now jitscope.rec.old", self.record("true").stderr)
        self.assertEqual((self.dir / "jitscope.rec.old").read_bytes(), first)
        self.assertIn("in place of the one before it", self.record("true").stderr)

    def commands(self, pattern="*.rec"):
        return {path.name: self.report(path)["command"] for path in self.dir.glob(pattern)}

    def test_a_command_that_cannot_start_changes_no_file(self):
        self.record("true", "first")
        self.record("true", "second")
        self.record("./missing", status=127)
        self.assertEqual(self.commands("*"), {"jitscope.rec.old": "true first", "jitscope.rec": "true second"})

    def test_only_a_recording_takes_the_place_of_an_older_one(self):
        kept = {"notes": "mine", "notes.old": "backup", "a.rec.old": "no recording"}
        for name, text in kept.items():
            (self.dir / name).write_text(text)
        self.assertIn("the earlier notes is now notes.old.2", self.record("true", flags=["-o", "notes"]).stderr)
        for word in "first", "second":
            self.record("true", word, flags=["-o", "a.rec"])
        kept["notes.old.2"] = kept.pop("notes")
        self.assertEqual({name: (self.dir / name).read_text() for name in kept}, kept)
        self.assertEqual(self.commands("a.rec.old.*"), {"a.rec.old.2": "true first"})

    def test_profiles_programs_and_inputs_are_not_recorded_over(self):
        files = {"p.profdata": b"\xfflprofi\x81", "p.data": b"PERFILE2", "program": b"\x7fELF", "input": b"text"}
        for name, contents in files.items():
            (self.dir / name).write_bytes(contents)
        os.link(self.dir / "input", self.dir / "alias")
        for name in files:
            self.assertIn("overwrite", self.record("true", "--from=alias", flags=["-o", name], status=125).stderr)
        files["alias"] = b"text"
        self.assertEqual({path.name: path.read_bytes() for path in self.dir.iterdir()}, files)

    def test_runs_at_once_each_keep_their_recording_and_say_where(self):
        runs = [subprocess.Popen([JITSCOPE, "run", "-q", "sh", "-c", f"echo; read line # {number}"], cwd=self.dir,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
                for number in range(4)]
        for run in runs:
            run.stdout.readline()
        expected = {}
        for run in runs:
            said = run.communicate("\n")[1].split() or ["jitscope.rec"]
            self.assert_status(run.returncode)
            expected[said[-1]] = " ".join(run.args[3:])
        self.assertEqual(self.commands("*"), expected)
        self.assertEqual(sorted(expected), ["jitscope.2.rec", "jitscope.3.rec", "jitscope.4.rec", "jitscope.rec"])

    def test_a_pool_of_runs_keeps_the_recordings_of_those_that_have_ended(self):
        def start():
            run = subprocess.Popen([JITSCOPE, "run", "-q", "sh", "-c", "echo; read line"], cwd=self.dir,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            run.stdout.readline()
            return run

        with start() as first, start():
            first.communicate(b"\n")
            for _ in range(3):
                self.record("true")
        self.assertEqual(len(self.commands()), 5)

    def test_it_survives_what_the_program_does_to_its_folder(self):
        (self.dir / "tmp").mkdir()
        for script, place in [("rm *", "jitscope.rec"), ("rm *; sleep .1; rmdir ../work", "jitscope.rec"),
                              ("cd ..; rm -r work; mkdir work", "jitscope.rec"),
                              ("echo mine > jitscope.rec; sleep .1", "jitscope.2.rec"),
                              ("rm *; echo mine > jitscope.rec", "jitscope.2.rec")]:
            (self.dir / "work").mkdir()
            result = self.record("sh", "-ec", script, flags=["-q"], cwd=self.dir / "work",
                                 env={"TMPDIR": self.dir / "tmp"})
            report = self.report(f"work/{place}")
            self.assertEqual(report["command"], f"sh -ec {script}")
            self.assertNotRegex(" ".join(report["notes"]), "ends early|damaged")
            if place != "jitscope.rec":
                self.assertIn(f"recorded in {place}", result.stderr)
                self.assertEqual((self.dir / "work/jitscope.rec").read_text(), "mine\n")
            self.assertEqual(list((self.dir / "tmp").iterdir()), [])
            shutil.rmtree(self.dir / "work")

    def test_a_recorder_killed_after_the_program_cleaned_up_has_said_where_to_look(self):
        with subprocess.Popen([JITSCOPE, "run", "-q", "sh", "-c", "rm jitscope.rec; read line"], cwd=self.dir,
                              stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                              env={**os.environ, "TMPDIR": str(self.dir)}) as recorder:
            place = recorder.stderr.readline().split()[-1]
            recorder.kill()
        self.assertIn("ends early", " ".join(self.report(place)["notes"]))

    def test_a_place_that_cannot_be_written_is_refused_before_the_program_runs(self):
        for path in "/proc/jitscope.rec", "missing/jitscope.rec", "/dev/null", ".", "":
            result = self.record("touch", "ran", flags=["-o", path], status=125)
            self.assertIn("-o", result.stderr)
        self.assertEqual(list(self.dir.iterdir()), [])

    def in_mount(self, options, script, **more):
        (self.dir / "disk").mkdir()
        return self.call("unshare", "--map-root-user", "--mount", "sh", "-c",
                         f"mount -t tmpfs -o {options} disk disk && {script}", **more)

    def test_a_read_only_folder(self):
        result = self.in_mount("ro", f"{JITSCOPE} run -o disk/x.rec true", status=125)
        self.assertIn("Read-only file system", result.stderr)

    @harness.counts_samples
    def test_a_full_disk_leaves_the_start_readable_and_the_program_running(self):
        result = self.in_mount("size=64k", f"{JITSCOPE} run -o disk/x.rec {CHURN} many 40000 900 && cp disk/x.rec .",
                               env={"CHURN_OUT": "dump"})
        self.assertIn("TRUTH", result.stdout)
        self.assertIn("No space left on device", result.stderr)
        report = self.report("x.rec")
        self.assertIn("ends early", " ".join(report["notes"]))
        self.assertEqual(report["rows"][0]["name"], "hot_a")

    def test_a_file_size_limit_does_not_kill_the_recorder(self):
        result = self.record(CHURN, "many", 4, 50, env={"CHURN_OUT": "none"},
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)))
        self.assertIn("File too large", result.stderr)

    def test_files_that_are_no_recording(self):
        for contents, expected in [(b"", "jitscope run"), (b"hello, world", "jitscope run"),
                                   (b"PERFILE2" + bytes(99), "jitscope import"), (b"JITSCOPE\x7f", "version"),
                                   (b"JITSCOPE\x01\x01", "offset 9")]:
            (self.dir / "other").write_bytes(contents)
            result = self.call(JITSCOPE, "report", "other", status=1)
            self.assertIn("other", result.stderr)
            self.assertIn(expected, result.stderr)
        self.assertIn("jitscope run", self.call(JITSCOPE, "report", status=1).stderr)

    def test_chunks_that_declare_huge_sizes(self):
        self.record("true")
        real = (self.dir / "jitscope.rec").read_bytes()
        (self.dir / "untrue").write_bytes(real + chunk_of_samples(256 << 20, blocks=1) * 3)
        self.assertIn(f"damaged at offset {len(real)}", " ".join(self.report("untrue")["notes"]))
        (self.dir / "true").write_bytes(real + chunk_of_samples(256 << 20, blocks=2048) * 3)
        self.assertIn("pass the limit", self.call(JITSCOPE, "report", "true", status=1).stderr)

    def kill_at(self, moment, victim):
        """Returns the samples of each JIT function, in a run that has them one after another at one address."""
        (self.dir / "jitscope.rec").unlink(missing_ok=True)
        recorder = subprocess.Popen([JITSCOPE, "run", "-qF1000", "sh", "-c", f"echo $$; exec {CHURN} reuse 1 1000"],
                                    cwd=self.dir, stdout=subprocess.PIPE,
                                    env={**os.environ, "CHURN_OUT": "dump", "TMPDIR": str(self.dir)})
        with recorder:
            program = os.pidfd_open(int(recorder.stdout.readline()))
            while not (self.dir / "jitscope.rec").exists():
                time.sleep(0.001)
            time.sleep(moment)
            if victim == "recorder":
                recorder.kill()
                recorder.wait()
            signal.pidfd_send_signal(program, signal.SIGKILL)
            os.close(program)
        if recorder.returncode != 0:  # the program may have finished first
            self.assert_status(recorder.returncode, -signal.SIGKILL)
        return self.self_samples()

    @harness.counts_samples
    def test_kills_at_random_moments(self):
        """JITSCOPE_KILLS=200 makes the long run."""
        moments = random.Random(1)
        seen = set()
        for kill in range(KILLS):
            victim = ("program", "recorder")[kill % 2]
            counts = self.kill_at(moments.uniform(0, 0.85), victim)
            self.assertLess(counts.pop("[unknown]", 0), 15)  # its calibration
            self.assertEqual(sorted(counts), ["alpha", "beta", "gamma"][:len(counts)])
            if "beta" in counts:
                self.assertAlmostEqual(counts["alpha"], 500, delta=200)
            self.assertEqual("ends early" in self.notes(), victim == "recorder")
            seen.update((victim, name) for name in counts)
        self.assertLessEqual({("program", "alpha"), ("recorder", "alpha")}, seen)


if __name__ == "__main__":
    harness.main()
