"""`jitscope annotate` and `jitscope events`."""
import harness
import recordings


class Annotate(recordings.TestCase):
    def test_instructions_have_lines_inlined_calls_targets_and_samples(self):
        [code] = self.json("annotate", "jitscope.rec", "work", "--compilation", 2)["compilations"]
        keys = "offset", "line", "inlined", "target", "self", "calls"
        self.assertEqual([(it["text"].split()[0], *(it[key] for key in keys)) for it in code["instructions"]], [
            ("xor", 0, 6, "", "", 15, 0), ("imul", 2, 11, "square", "", 40, 0), ("call", 5, 8, "", "parse", 0, 8),
            ("jmp", 10, 8, "", "+0x2", 0, 0)])

    def test_text(self):
        text = self.text("annotate", "work", "--compilation", "all")
        self.assertIn("Compilation 1 of work, baseline: 3 bytes", text)
        self.assertIn("app.js:11 (inlined square) return x * x;\n63.5% +0x2 imul eax, eax\n", text)
        self.assertIn("12.7% +0x5 call 0x1000 <parse>\n", text)
        self.assertIn("xorl %eax, %eax", self.text("annotate", "work", "--compilation", 2, "--syntax", "att"))
        self.assertIn("42.2% 42.2% 6 let secret = 0;\n48.2% 7 secret += square(secret);\n",
                      self.text("annotate", "work"))
        self.assertIn("has 2 compilations", self.refusal("annotate", "work", "--compilation", 3))

    def test_a_function_that_was_only_inlined_is_shown_in_its_caller(self):
        self.assertIn("inlined into work.\nCompilation 2 of work", self.text("annotate", "square"))

    def test_code_without_bytes_says_so(self):
        self.assertIn("does not hold this code's bytes", self.text("annotate", "main"))

    def test_changed_or_missing_source_is_not_shown(self):
        path = self.dir / "app.js"
        path.write_text(recordings.SOURCE.replace("secret", "public"))
        text = self.text("annotate", "work")
        self.assertIn("app.js has changed", text)
        self.assertNotIn("public", text)
        path.unlink()
        self.assertIn("app.js is missing", self.text("annotate", "work"))
        (self.dir / "copy").mkdir()
        (self.dir / "copy/app.js").write_text(recordings.SOURCE)
        self.assertIn("let secret", self.text("annotate", "work", "--source-dir", "copy"))

    def test_source_reads_the_same_however_it_was_saved(self):
        expected = self.text("annotate", "main")
        for ending in "\r\n", "\r":
            self.use(recordings.demo(self.dir, recordings.SOURCE.strip().replace("\n", ending).encode("utf-8-sig")))
            self.assertEqual(self.text("annotate", "main"), expected)

    def test_long_cold_runs_fold_and_unknown_bytes_are_flagged(self):
        recording = recordings.Recording()
        recording.sample(1, recording.code("long", code=b"\x90" * 300 + b"\x06"))
        self.use(recording)
        self.assertIn("292 instructions without samples", self.text("annotate", "long"))
        whole = self.text("annotate", "long", "--all")
        self.assertEqual(whole.count(" nop\n"), 300)
        self.assertIn("(not decoded)\nSome bytes are data", whole)

    def test_a_reused_address_names_no_target(self):
        recording = recordings.Recording()
        target = recording.code("first")
        recording.sample(1, recording.code("caller", code=recordings.call(target + recordings.SLOT, target)))
        recording.code("second", address=target)
        self.use(recording)
        self.assertEqual(self.json("annotate", "caller")["compilations"][0]["instructions"][0]["target"], "")

    def test_indirect_calls_are_named_from_the_samples(self):
        recording = recordings.Recording()
        first, second = recording.code("first"), recording.code("second")
        caller = recording.code("caller", code=b"\xff\xd0" * 3)  # call rax
        for return_address, callee in (2, first), (4, second), (4, first):
            recording.sample(1, caller + return_address - 1, callee)
        self.use(recording)
        [code] = self.json("annotate", "caller")["compilations"]
        self.assertEqual([it["target"] for it in code["instructions"]],
                         ["sampled in first", "sampled in second and others", ""])

    def test_aarch64(self):
        recording = recordings.Recording(machine=recordings.AARCH64)
        recording.code("callee")
        recording.sample(1, recording.code("caller", code=bytes.fromhex("00fcff97 c0035fd6")))
        self.use(recording)
        self.assertIn("bl #0x1000 <callee>\n+0x4 ret\n", self.text("annotate", "caller"))


class Events(recordings.TestCase):
    def test_functions_with_their_line_tables(self):
        text = self.text("events", "--name", "work", "--from", 1)
        self.assertIn("1.001000 unload 100 0x000000003000 3 work (baseline, engine, libjitscope)\n"
                      "1.002000 load 100 0x000000004000 12 work (optimised, engine, libjitscope)\n"
                      "inlines square into work at app.js:7\n+0x0 app.js:6\n+0x2 app.js:11 in square\n", text)
        self.assertNotIn("parse", text)
        self.assertNotIn("app.js:6", self.text("events", "--brief"))
        self.assertEqual([row["line"] for row in self.json("events")["events"][-1]["lines"]], [6, 11, 8])

    def test_objects_with_their_sections_and_moves(self):
        recording = recordings.Recording()
        recording.load("object", "module.o", address=0x2000, size=64)
        recording.code("inside", object=1)
        recording.add("move", id=2, address=0x9000)
        recording.add("unload", id=1)
        self.use(recording)
        events = self.json("events")["events"]
        self.assertCountEqual([(event["event"], event["name"]) for event in events], [
            ("load-object", "module.o"), ("load", "inside"), ("move", "inside"),
            ("unload-object", "module.o")])
        self.assertEqual((events[0]["sections"][0]["address"], events[2]["address"]), ("0x2000", "0x9000"))
        self.assertIn("unload-object 100 64 module.o (libjitscope)\nsection 0x000000002000 64 .text (code)\n",
                      self.text("events"))


harness.main()
