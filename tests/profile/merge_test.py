"""What `merge` computes, and the command lines that other tools run."""
import fcntl
import itertools
import os
import pty
import shutil
import subprocess
import time
from pathlib import Path

import harness
import profiles
from profiles import CORPUS, LLVM_22, Function, raw_profile, values_of

FIRST, SECOND = LLVM_22 / "ir.profraw", LLVM_22 / "ir-run2.profraw"


def calling(*targets, image=0x400000, callee=0x100):
    """A module whose `caller` calls these addresses."""
    return [Function("caller", [5, 2], address=image + 0x10, calls=[list(targets)]),
            Function("callee", [3], address=image + callee)]


class CommandLines(profiles.TestCase):
    def setUp(self):
        super().setUp()
        (self.dir / "runs/nested").mkdir(parents=True)
        shutil.copy(FIRST, self.dir / "runs/a.profclangr")
        shutil.copy(SECOND, self.dir / "runs/nested/b,c.profraw")
        self.files = ["runs/a.profclangr", "runs/nested/b,c.profraw"]
        self.listing = "".join(f"{name}\n" for name in self.files)
        self.write("list", self.listing)

    def test_those_of_build_systems(self):
        self.write("weighted", "".join(f"1,{name}\n" for name in self.files))
        whole, sparse = self.merged(*self.files), self.merged("--sparse", *self.files)
        self.assertNotEqual(whole, sparse)
        files = " ".join(self.files)
        for line, expected in [
                ("-sparse -f list -o out -failure-mode=all", sparse), ("-f - -sparse -o out", sparse),
                ("-o out runs", whole), ("-o out -sparse=true -f weighted", sparse),
                (f"-output=out {files}", whole), (f"-output out {files}", whole),
                (f"-sparse {files} -o out", sparse), (f"-o=out -sparse=false -j=2 --instr -- {files}", whole),
                ("--input-files list --output out -j1 --binary", whole)]:
            with self.subTest(line):
                self.assertEqual(self.profdata("merge", *line.split(), input=self.listing).stderr, "")
                self.assertEqual((self.dir / "out").read_bytes(), expected)
                (self.dir / "out").unlink()
        self.assertIn("Top 1000 functions", self.profdata("show", "-topn", "1000", "merged").stdout)

    def test_jitscope_has_the_same_command(self):
        result = self.call(harness.JITSCOPE, "profdata", "merge", "-o", "-", "runs", text=False)
        self.assertEqual(result.stdout, self.merged("runs"))

    def test_lists_and_text_as_people_save_them(self):
        self.write("saved", f"\ufeff# runs\r\n\r\n 1 , {self.files[0]} \r\n{self.files[1]}")
        self.assertEqual(self.merged("-f", "saved"), self.merged("-f", "list"))
        text = (LLVM_22 / "ir.proftext").read_text()
        self.write("saved", "\ufeff" + text.replace(":ir", ":IR").rstrip().replace("\n", " \r\n\r\n"))
        self.assertEqual(self.merged("saved"), self.merged(LLVM_22 / "ir.proftext"))

    def test_a_killed_writers_copy_is_left_out(self):
        expected = self.merged("runs")
        shutil.copy(FIRST, self.dir / "runs/a.profclangr.1f2e3d4c5b6a.tmp")
        self.assertIn("left out", self.profdata("merge", "-o", "out", "runs").stderr)
        self.assertEqual((self.dir / "out").read_bytes(), expected)

    def test_filters(self):
        self.merged(FIRST, "--function=^c", "--no-function=twice|copy")
        self.assertEqual(list(self.functions("merged")), ["classify"])

    def test_mistakes(self):
        for arguments, words in [("-outptu=x", "unknown option -outptu=x"), ("-j x", "whole number"),
                                 ("--weighted-input=0,list", "at least 1"), ("--sparse=maybe", "true or"),
                                 ("--llvm-version=8", "oldest release is 9"), ("--failure-mode=x", "any,")]:
            self.assertIn(words, self.refusal("runs", *arguments.split(), status=2))
        self.assertIn("no input files", self.refusal())
        self.assertIn("line 2", self.refusal("-f", self.write("bad", "runs\n1.5,runs\n")))

    def test_progress_shows_on_a_terminal(self):
        os.mkfifo(self.dir / "slow")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([profiles.PROFDATA, "merge", "-o", "out", "slow", FIRST], cwd=self.dir,
                              stderr=theirs), open(self.dir / "slow", "wb") as slow:
            time.sleep(0.6)  # progress waits half a second before it appears
            slow.write(SECOND.read_bytes())
        os.close(theirs)
        self.assertIn(b"merged 1 of 2 files", os.read(ours, 1000))


class RawFiles(profiles.TestCase):
    def targets(self, *files):
        self.merged(*(self.write(f"{index}.profraw", file) for index, file in enumerate(files)))
        return values_of(self.functions("merged")["caller"]["call_targets"][0])

    def test_every_byte_order_pointer_size_and_old_layout(self):
        layouts = [(5, False), (6, False), (7, False), (7, True), (8, True)]
        files = [raw_profile(calling((0x400100, 3)), version, order, pointer, relative)
                 for (version, relative), order, pointer in itertools.product(layouts, "<>", "QI")]
        self.assertEqual(self.targets(*files), [("callee", 3 * len(files))])
        self.assertEqual(self.functions("merged")["caller"]["counters"], [5 * len(files), 2 * len(files)])

    def test_llvm_agrees_with_the_big_endian_file(self):
        self.write("big", raw_profile(calling((1, 3)), order=">"))  # it names no target in such a file
        theirs = self.call("llvm-profdata-14", "merge", "--text", "big", "-o", "-").stdout
        self.assertEqual(self.merged("--text", "big").decode(), theirs)

    def test_counters_start_seven_bytes_in_on_windows(self):
        for pointer in "QI":
            self.write("windows", raw_profile(calling((0x400100, 3)), pointer=pointer, windows=True))
            theirs = self.call("llvm-profdata-14", "merge", "--text", *["windows"] * 2, "-o", "-").stdout
            self.assertEqual(self.merged("--text", *["windows"] * 2).decode(), theirs)
            self.assertEqual(self.functions("merged")["caller"]["counters"], [10, 4])

    def test_many_unknown_targets_draw_a_warning(self):
        def messages(known, unknown):
            self.write("run", raw_profile(calling((0x400100, known), (0x500100, unknown))))
            return self.profdata("merge", "-o", "out", "run").stderr
        self.assertRegex(messages(1000, 3000), r"warning: 75% of the indirect calls \(3000 of 4000\) .*%m.*%p")
        self.assertEqual(messages(3000, 1000) + messages(0, 3), "")

    def test_all_versions_mix(self):
        files = sorted(CORPUS.glob("*/ir.profraw"))
        self.merged(*files)
        counts = [function["counters"] for function in self.shown("merged")["functions"]
                  if function["name"] == "apply"]
        self.assertEqual(sum(counters[0] for counters in counts), 100 * len(files))

    def test_addresses_may_move_together_or_apart(self):
        base = raw_profile(calling((0x400100, 1)))
        slid = raw_profile(calling((0x700100, 10), image=0x700000), image=0x700000)
        apart = raw_profile(calling((0x400200, 100), (0x400100, 1000), callee=0x200))
        self.assertEqual(self.targets(base, slid, apart), [(None, 1000), ("callee", 111)])

    def test_a_rebuilt_binary_is_not_taken_for_the_old_one(self):
        def build(first_hash, split):
            return raw_profile([Function("f", [1] * split, first_hash), Function("g", [2] * (3 - split), split)])
        files = [self.write(str(index), file) for index, file in enumerate([build(1, 1), build(2, 1), build(3, 2)])]
        self.merged("-j1", *files)
        records = {(function["name"], int(function["hash"], 16)): function["counters"]
                   for function in self.shown("merged")["functions"]}
        self.assertEqual(records, {("f", 1): [1], ("f", 2): [1], ("f", 3): [1, 1], ("g", 1): [4, 4], ("g", 2): [2]})

    def test_another_process_in_the_file_lends_no_names(self):
        caller = raw_profile(calling((0x400200, 1)))
        other = raw_profile([Function("start", [1], address=0x400010), Function("other", [1], address=0x400200)])
        self.assertEqual(self.targets(caller + other), [(None, 1)])

    def test_continuous_mode_without_values(self):
        result = self.profdata("merge", "-o", "out", LLVM_22 / "continuous-ir.unreadable.profraw")
        self.assertIn("no value data", result.stderr)
        ours, whole = self.functions("out"), self.functions(FIRST)
        self.assertEqual({name: ours[name]["counters"] for name in ours},
                         {name: whole[name]["counters"] for name in whole})

    def test_a_file_that_is_cut_while_it_is_read(self):
        """The warning about its missing values comes before its counters are read, and waits for a full pipe."""
        whole = raw_profile([Function("f", [1] * 5000, calls=[[]])])
        self.write("run", whole[:-24])
        self.write("out", self.merged(FIRST))
        reading, writing = os.pipe()
        os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
        with subprocess.Popen([profiles.PROFDATA, "merge", "-o", "out", "run"], cwd=self.dir, stderr=writing) as merge:
            os.close(writing)
            while merge.poll() is None and f"{self.dir.name}/run" not in Path(f"/proc/{merge.pid}/maps").read_text():
                time.sleep(0.01)
            os.truncate(self.dir / "run", 0)
            with open(reading) as messages:
                self.assertIn("run was cut short", messages.read())
        self.assertEqual(merge.returncode, 1)
        self.assertEqual((self.dir / "out").read_bytes(), (self.dir / "merged").read_bytes())


class Sums(profiles.TestCase):
    def test_weights_apply_to_new_values(self):
        record = ":ir\nf\n1\n1\n1\n1\n1\n1\n"
        self.merged(self.write("a", record + "1\n4:10\n"),
                    "--weighted-input=3," + self.write("b", record + "2\n4:5\n8:5\n"))
        self.assertEqual(values_of(self.functions("merged")["f"]["memop_sizes"][0]), [(4, 25), (8, 15)])
        self.assertEqual(self.merged(FIRST, f"--weighted-input=3,{SECOND}"), self.merged(FIRST, *[SECOND] * 3))

    def test_a_site_is_cut_at_the_end_and_keeps_its_total(self):
        halves = [LLVM_22 / "wide-a.profraw", LLVM_22 / "wide-b.profraw"]
        self.assertEqual(self.merged(*halves), self.merged(*reversed(halves)))
        site = self.functions("merged")["main"]["call_targets"][0]
        parts = [self.functions(half)["main"]["call_targets"][0] for half in halves]
        self.assertEqual(site["total"], sum(part["total"] for part in parts))
        heaviest = sorted((count for part in parts for _, count in values_of(part)), reverse=True)[:254]
        self.assertEqual([count for name, count in values_of(site) if name], heaviest)

    def test_raw_counts_saturate(self):
        self.write("large", raw_profile([Function("f", [2 ** 63] * 9 + [1])]))
        for arguments in (["large"] * 3, ["--weighted-input=3,large"]):
            messages = self.profdata("merge", "-o", "out", *arguments).stderr
            self.assertIn("f: counter overflow", messages)
            self.assertIn("Counter overflow", messages)
            self.assertEqual(self.functions("out")["f"]["counters"], [2 ** 64 - 3] * 9 + [3])

    def test_a_mismatch_is_reported_once_and_the_majority_kept(self):
        odd, usual = self.write("odd", ":ir\nf\n1\n2\n7\n7\n"), self.write("usual", ":ir\nf\n1\n1\n5\n")
        messages = self.profdata("merge", "-o", "out", odd, usual, odd, usual, usual).stderr
        self.assertEqual(messages.count("warning:"), 1)
        self.assertRegex(messages, "odd: f: .*counter mismatch.* in usual and 2 more; .* in odd and 1 more")
        self.assertEqual(self.functions("out")["f"]["counters"], [15])

    def test_kinds_that_cannot_be_mixed(self):
        for other in ["fe", "entry-first", "block-cov", "loop-entries"]:
            message = self.refusal("--failure-mode=warn", FIRST, LLVM_22 / f"{other}.profraw")
            self.assertRegex(message, f"{other}.profraw: .*cannot be mixed.*ir.profraw")
        self.assertIn("MC/DC", self.refusal(CORPUS / "llvm-18/mcdc.profraw", LLVM_22 / "mcdc.profraw"))

    def test_traces_are_sampled(self):
        trace = LLVM_22 / "temporal.profraw"
        self.merged(*[trace] * 5, "--temporal-profile-trace-reservoir-size=3",
                    "--temporal-profile-max-trace-length=2")
        shown = self.shown("merged")
        self.assertEqual(shown["traces_seen"], 5)
        self.assertEqual(shown["traces"], [{"weight": 1, "functions": ["main", "apply"]}] * 3)


class Versions(profiles.TestCase):
    def choose(self, *arguments):
        words = [CORPUS / f"llvm-{word}.profraw" if word[0].isdigit() else word for word in arguments]
        messages = self.profdata("merge", "-o", "out", *words).stderr
        return self.shown("out")["version"], messages

    def test_the_oldest_that_keeps_the_meaning(self):
        for inputs, version in [("22/ir", 5), ("9/fe", 5), ("14/fe", 7), ("19/fe", 7), ("23/fe", 13),
                                ("14/binary-id", 5), ("22/binary-id", 9), ("14/ir 22/binary-id", 5),
                                ("22/temporal", 10), ("18/mcdc", 11), ("19/mcdc", 12), ("22/vtable", 12),
                                ("22/rust-cov", 9)]:
            self.assertEqual(self.choose(*inputs.split()), (version, ""), inputs)

    def test_warnings(self):
        for arguments, version, words in [
                ("11/fe", 5, "cannot tell"), ("19/fe 23/fe", 13, "hash functions differently"),
                ("19/fe --llvm-version=22", 13, "hash functions differently"),
                ("19/mcdc --write-prev-version", 11, "MC/DC"), ("22/vtable --llvm-version=14", 7, "vtable"),
                ("22/temporal --indexed-version=9", 9, "traces")]:
            chosen, messages = self.choose(*arguments.split())
            self.assertEqual(chosen, version, arguments)
            self.assertIn(words, messages)

    def test_a_vtable_name_that_the_format_would_split(self):
        self.write("text", ":ir\nf\n1\n1\n5\n1\n2\n1\n1\nleft\x01right:5\n")
        self.assertIn("a vtable's name is left out", self.choose("text", "--keep-vtable-symbols")[1])

    def test_functions_of_one_shape_are_no_proof_of_clang_22(self):
        def profile(hashes):
            return self.write("text", "".join(f"f{index}\n{hash}\n1\n1\n" for index, hash in enumerate(hashes)))
        digest = 2 ** 60 - 1
        self.assertEqual(self.choose(profile(digest - index for index in range(10))), (13, ""))
        self.assertEqual(self.choose(profile([digest] * 10))[0], 7)
        self.assertNotIn("changes the profile's meaning", self.choose("text", "--llvm-version=19")[1])

    def test_shards_that_cannot_tell_may_add_up_to_proof(self):
        runs = [self.write(f"run{run}", "".join(f"f{run}{i}\n{2 ** 60 - 1 - 3 * run - i}\n1\n1\n" for i in range(3)))
                for run in range(2)]
        shards = [self.write(f"{run}.profdata", self.merged(run)) for run in runs]
        self.assertEqual(self.merged(shards[0]), self.merged(runs[0]))
        self.assertEqual(self.choose(*shards), (13, ""))

    def test_the_environment_chooses_unless_an_option_does(self):
        def version(release, *options):
            self.merged(FIRST, *options, env={"JITSCOPE_LLVM_VERSION": release})
            return self.shown("merged")["version"]
        self.assertEqual([version("22"), version("19.1.7"), version(""), version("22", "--llvm-version=14"),
                          version("22", "--indexed-version=9")], [13, 12, 5, 7, 9])
        for release in "new", "8":
            result = self.profdata("merge", "-o", "out", FIRST, env={"JITSCOPE_LLVM_VERSION": release}, status=2)
            self.assertIn("JITSCOPE_LLVM_VERSION must be", result.stderr)

    def test_the_first_four_versions_are_read_and_keep_their_hashing(self):
        for version in range(1, 5):
            self.write("old", profiles.old_indexed_profile(Function("f", [5, 7, 2], hash=10), version))
            self.assertEqual(self.choose("old", "old"), (4, ""))
            self.assertEqual(self.functions("out")["f"]["counters"], [10, 14, 4])
            ours, theirs = (self.call("llvm-profdata-22", "merge", "--text", *files).stdout
                            for files in (["out"], ["old", "old"]))
            self.assertEqual(ours, theirs)

    def test_llvm_reads_every_version(self):
        expected = (LLVM_22 / "ir.proftext").read_text()
        for version in range(4, 14):
            self.choose("22/ir", f"--indexed-version={version}")
            self.assertEqual(self.call("llvm-profdata-22", "merge", "--text", "out").stdout, expected)


if __name__ == "__main__":
    harness.main()
