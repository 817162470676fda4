"""Outputs replace nothing of value, are as private as their recordings, and hold no run-time data unasked."""
import json
import os

import harness
import recordings
from recordings import SECRET

COMMANDS = [["report"], ["annotate", "work"], ["events"], ["diff", "jitscope.rec", "jitscope.rec"]]


class Files(recordings.TestCase):
    def test_no_view_replaces_a_recording_a_profile_or_its_source(self):
        self.use(recordings.flat({"other": 1}), "other.rec")
        (self.dir / "perf.data").write_bytes(b"PERFILE2")
        (self.dir / "app.proftext").write_text(recordings.DEMO_PROFILE)
        (self.dir / "link").symlink_to("other.rec")
        before = {path.name: path.read_bytes() for path in self.dir.iterdir()}
        for command in COMMANDS:
            for name in before:
                self.assertIn("overwrite", self.refusal(*command, "-o", name))
        self.call("sh", "-c", f"{harness.JITSCOPE} report >> jitscope.rec", status=1)
        self.assertEqual({path.name: path.read_bytes() for path in self.dir.iterdir()}, before)

    def mode_after(self, line):
        self.call("sh", "-c", f"umask 022; {harness.JITSCOPE} {line}")
        return (self.dir / "out").stat().st_mode & 0o777

    def test_an_output_is_no_more_readable_than_any_of_its_recordings(self):
        self.use(recordings.flat({"other": 1}), "private.rec")
        os.chmod(self.dir / "private.rec", 0o600)
        os.chmod(self.dir / "jitscope.rec", 0o644)
        for line in ["report private.rec -o out", "report private.rec --format pprof > out",
                     "diff private.rec jitscope.rec --format html -o out"]:
            self.assertEqual(self.mode_after("report -o out"), 0o644)
            self.assertEqual(self.mode_after(line), 0o600)
            (self.dir / "out").unlink()
        self.mode_after("report -o out")
        self.assertEqual(self.mode_after("report private.rec --format folded >> out"), 0o644)


class RunTimeData(recordings.TestCase):
    def frames(self):
        export = json.loads(self.jitscope("report", "--format", "speedscope").stdout)
        return [(frame["name"], frame["file"]) for frame in export["shared"]["frames"]]

    def test_regular_expressions_are_numbered_and_their_code_is_left_out(self):
        recording = recordings.Recording()
        compare = b"\x3d" + SECRET[:4].encode()
        patterns = [recording.code(name, code=compare)
                    for name in (f"RegExp:{SECRET} | x", f"RegExp.> src: '{SECRET}' flags: 'g'")]
        caller = recording.code("JS:*RegExp.test /app.js:1:1", code=recordings.call(3 * recordings.SLOT, patterns[0]))
        for pattern in patterns:
            recording.sample(1, caller + 4, pattern)
        self.use(recording)
        self.assert_no_secret()
        self.assertEqual(dict((stack[1], stack[0]) for stack, _ in self.stacks()),
                         {"RegExp #1": "RegExp.test", "RegExp #2": "RegExp.test"})
        constant = hex(int.from_bytes(compare[1:], "little")).encode()
        self.assertNotIn(constant, self.sent_on()["html"])
        asked_for = self.sent_on("--run-time-data")
        self.assertIn(constant, asked_for["html"])
        for output in asked_for.values():
            self.assertIn(SECRET.encode(), output)
        self.assertEqual(len(self.stacks("--name", f"{SECRET} |")), 1)

    def test_scripts_keep_only_the_names_of_files(self):
        scripts = {f"https://me:{SECRET}@host/a.js?{SECRET}": "https://host/a.js",
                   f"https://me:a/{SECRET}@host/b.js": "https://host/b.js",
                   f"file:///c.mjs?key={SECRET}": "/c.mjs",
                   f"data:text/javascript,{SECRET}": "data:…",
                   f"data:text/javascript,let key = '{SECRET}' /x": "[script]",
                   f"check {SECRET}": "[script]",
                   "https://host:80/@scope/d.js": "https://host:80/@scope/d.js",
                   "/my (old) work/e.js": "/my (old) work/e.js",
                   "node:fs": "node:fs"}
        recording = recordings.Recording()
        for line, script in enumerate(scripts, 1):
            recording.sample(1, recording.code(f"JS:*f{line} {script}:{line}:1", code=b"\xc3",
                                               lines=[{"line": line, "file": script}]))
        self.use(recording)
        self.assert_no_secret()
        self.assertEqual([file for _, file in sorted(self.frames())], list(scripts.values()))

    def test_names_that_only_look_like_urls_stay(self):
        names = ["data:get/1", "data::get<a, b>", "get size"]
        self.use(recordings.flat(dict.fromkeys(names[:2] + ["JS:*get size /a.js:1:1"], 1)))
        self.assertCountEqual([name for name, _ in self.frames()], names)

    def test_arguments_are_hidden_in_a_recording_that_does_not_say_which_were_files(self):
        recording = recordings.Recording(command=f"demo -p{SECRET} app.js --url=x/app.js {SECRET}")
        recording.source(self.dir / "app.js", b"source")
        recording.add("thread", tid=recordings.PID, name=f"demo {SECRET}")
        recording.add("thread", tid=102, name=f"the-worker-{SECRET[:5]}")
        for tid in recordings.PID, recordings.WORKER, 102:
            recording.sample(1, 0xdead, tid=tid)
        self.use(recording)
        self.assertIn(f"demo {SECRET} (pid", self.text("report"))
        self.assert_no_secret()
        self.assertEqual(self.shown_command(), "demo … app.js …")
        export = json.loads(self.jitscope("report", "--format", "speedscope").stdout)
        self.assertEqual([profile["name"] for profile in export["profiles"]],
                         ["[process] (100)", "worker (101)", "[thread] (102)"])


harness.main()
