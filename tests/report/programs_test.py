"""The views on recordings of real programs."""
import subprocess
import time
from pathlib import Path

import harness
import recordings


class Programs(recordings.TestCase):
    @harness.counts_samples
    def test_a_jit_is_annotated_with_its_source_and_call_targets(self):
        self.record(*recordings.MINIJIT)
        text = self.text("annotate", "fib_right")
        self.assertRegex(text, r"modular.mini:\d+ \(inlined reduce\) if sum < modulus")
        self.assertRegex(text, r"call .*<fib_left>")

    @harness.counts_samples
    def test_native_code_with_the_counts_of_the_same_run(self):
        self.call("clang-19", "-O2", "-g", "-fprofile-generate", "-mllvm", "-pgo-instrument-entry", "-o", "counted",
                  Path(__file__).with_name("counted.c"))
        self.record("./counted", env={"LLVM_PROFILE_FILE": "run.profraw"})
        self.jitscope("profdata", "merge", "-o", "run.profdata", "run.profraw")
        counts = {row["name"]: row.get("counts") for row in self.report("--profdata", "run.profdata")["rows"]}["step"]
        self.assertEqual(counts["entries"], 4_000_000)
        self.assertEqual(counts["call_targets"]["top"],
                         [{"value": "often", "count": 3_000_000}, {"value": "seldom", "count": 1_000_000}])
        self.assertEqual(counts["sizes"]["top"], [{"value": "17-31", "count": 4_000_000}])
        self.assertRegex(self.text("annotate", "main"), r"counted.c:\d+ step\(.*\n(.*\n)*.* call .*<step>")

    def test_events_of_a_jitdump(self):
        self.call(*recordings.MINIJIT, env={"JITSCOPE_SINKS": "jitdump", "JITDUMPDIR": self.dir})
        [dump] = self.dir.rglob("jit-*.dump")
        [event] = self.json("events", dump, "--name", "fib_left")["events"]
        self.assertEqual((event["event"], event["route"]), ("load", "jitdump"))
        self.assertLessEqual({5, 6, 7}, {row["line"] for row in event["lines"]})

    def test_the_page_that_open_writes_is_the_reports(self):
        self.record(*recordings.MINIJIT, flags=["--open"], env={"BROWSER": "true"})
        page = (self.dir / "jitscope.rec.html").read_text()
        self.assertEqual(page, self.jitscope("report", "--format", "html").stdout)
        self.assertNotEqual(page, self.jitscope("report", "--format", "html", "--no-source").stdout)

    def test_open_replaces_only_a_page(self):
        (self.dir / "jitscope.rec.html").write_text("mine")
        for _ in range(2):
            self.record("true", flags=["--open"], env={"BROWSER": "true"})
        self.assertEqual((self.dir / "jitscope.rec.html").read_text(), "mine")
        self.assertEqual(len(list(self.dir.glob("*.html"))), 2)

    def test_no_release_of_node_gives_a_secret_away(self):
        for node in ["node", *harness.DEPS.glob("node-*/bin/node")]:
            self.record(node, Path(__file__).with_name("secretive.js"), f"--password={recordings.SECRET}")
            self.assertIn(recordings.SECRET.encode(), self.sent_on("--run-time-data")["html"])
            self.assert_no_secret("--no-source")

    def test_files_are_the_only_arguments_that_are_shown(self):
        (self.dir / "two words").touch()
        self.record("true", "-p", recordings.SECRET, "two words", "--input=app.js", "app.js")
        self.assertEqual(self.shown_command(), "true … two words … app.js")

    def test_a_title_is_not_taken_for_the_program(self):
        script = "process.title = process.argv[1]; console.log(); process.stdin.resume()"
        with subprocess.Popen(["node", "-e", script, recordings.SECRET], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as node:
            node.stdout.readline()
            self.jitscope("attach", "-d", "0.05", node.pid)
        self.assertEqual(self.shown_command(), "node")

    def test_open_starts_the_first_browser_that_exists(self):
        browser = self.dir / "browser"
        browser.write_text('#!/bin/sh\necho "$@" > arguments && mv arguments opened\n')
        browser.chmod(0o700)
        self.record("true", flags=["--open"], env={"BROWSER": f"no-such-browser:{browser} %s --new-tab"})
        deadline = time.monotonic() + 60
        while not (self.dir / "opened").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        page = self.dir.resolve() / "jitscope.rec.html"
        self.assertEqual((self.dir / "opened").read_text(), f"{page} --new-tab\n")
        self.assertEqual(page.stat().st_mode & 0o777, 0o600)
        self.assertIn("open jitscope.rec.html yourself",
                      self.record("true", flags=["--open"], env={"BROWSER": "no-such-browser"}).stderr)


harness.main()
