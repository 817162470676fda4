"""`jitscope annotate` and `jitscope events`."""
import itertools
import re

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

    def test_another_machines_code_is_not_read_as_x86(self):
        recording = recordings.Recording(machine=recordings.AARCH64)
        recording.sample(1, recording.code("leaf", code=bytes.fromhex("c0035fd6")))
        self.use(recording)
        self.assertIn("Only x86-64 code", self.text("annotate", "leaf"))


class Decoding(recordings.TestCase):
    def listing(self, code, sampled=(0,), *flags, **fields):
        """The rows of some machine code, given in hex, with a star for those that have samples."""
        recording = recordings.Recording()
        address = recording.code("code", code=bytes.fromhex(code), **fields)
        for offset in sampled:
            recording.sample(1, address + offset)
        self.use(recording)
        [compilation] = self.json("annotate", "code", *flags)["compilations"]
        return ["*" * row["self"] + " ".join(row["text"].removesuffix("(not decoded)").split())
                for row in compilation["instructions"]]

    def test_current_instructions_in_both_syntaxes(self):
        code = "0f1fc0 4869c045230100 62a3752025d001 c4e26b5ec8 0fb645f8 77fe ffd0"
        self.assertEqual(self.listing(code, [3]), [
            "nop eax", "*imul rax, rax, 0x12345", "vpternlogd ymm18, ymm17, ymm16, 1", "tdpbssd tmm1, tmm0, tmm2",
            "movzx eax, byte ptr [rbp - 8]", "ja 0x101a", "call rax"])
        self.assertEqual(self.listing(code, [3], "--syntax", "att")[4:],
                         ["movzbl -8(%rbp), %eax", "ja 0x101a", "call *%rax"])

    def test_after_an_unknown_instruction_decoding_restarts_only_at_a_known_boundary(self):
        unknown, rest = "d51801c8", "31c0 c3"
        shown = ".byte 0xd5, 0x18, 0x01, 0xc8"
        self.assertEqual(self.listing(unknown + rest, [0, 4]), ["*" + shown, "*xor eax, eax", "ret"])
        self.assertEqual(self.listing(unknown + rest, lines=[{"offset": 4, "line": 1}]),
                         ["*" + shown, "xor eax, eax", "ret"])
        self.assertEqual(self.listing("7404" + unknown + rest), ["*je 0x1006", shown, "xor eax, eax", "ret"])
        self.assertEqual(self.listing(unknown + rest), ["*" + shown + ", 0x31, 0xc0, 0xc3"])

    def test_data_is_shown_as_bytes_even_if_it_would_decode(self):
        self.assertEqual(self.listing("eb02 31c0 c3"), ["*jmp 0x1004", ".byte 0x31, 0xc0", "ret"])
        self.assertEqual(self.listing("8b0501000000 c3 909090c3")[1:], ["ret", ".byte 0x90, 0x90, 0x90, 0xc3"])
        self.assertEqual(self.listing("b8 31c0 90 90 c3", [1])[:2], [".byte 0xb8", "*xor eax, eax"])

    def test_code_that_only_a_table_or_a_skipped_prefix_reaches(self):
        self.assertEqual(self.listing("ffe0 31c0 c3"), ["*jmp rax", "xor eax, eax", "ret"])
        self.assertEqual(self.listing("7401 f0ff00 c3", [2, 3]),
                         ["je 0x1003", "*lock inc dword ptr [rax]", "*inc dword ptr [rax]", "ret"])

    def test_it_agrees_with_objdump_on_the_string_routines_of_the_c_library(self):
        archive = self.call("gcc", "-print-file-name=libc.a").stdout.strip()
        members = [name for name in self.call("ar", "t", archive).stdout.split() if "cmp-evex" in name]
        self.assertGreater(len(members), 3)
        self.call("ar", "x", archive, *members)
        for member in members:
            rows = re.findall(r"(?m)^ +\w+:\t([^\t]+)\t(.*)", self.call("objdump", "-dw", member).stdout)
            self.listing("".join(code for code, _ in rows))
            [compilation] = self.json("annotate", "code")["compilations"]
            self.assertIsNone(compilation["problem"], member)
            self.assertEqual([row["offset"] for row in compilation["instructions"]],
                             list(itertools.accumulate([0] + [len(code.split()) for code, _ in rows[:-1]])))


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
