"""No slip in a command line loses a file."""
import os
import shutil

import harness
import profiles
from profiles import LLVM_22

FIRST, SECOND = LLVM_22 / "ir.profraw", LLVM_22 / "ir-run2.profraw"


class Replacing(profiles.TestCase):
    def setUp(self):
        super().setUp()
        shutil.copy(FIRST, self.dir / "a.profraw")
        self.write("a.profdata", self.merged(FIRST))
        self.write("a.proftext", self.merged("--text", FIRST))
        self.write("mcdc.profdata", self.merged(LLVM_22 / "mcdc.profraw"))
        self.write("damaged.profdata", self.merged(FIRST)[:-100])
        self.write("jitscope.rec", "JITSCOPE and the rest of a recording")
        self.write("list", "a.profraw\n")
        shutil.copy(profiles.PROFDATA, self.dir / "program")
        os.symlink("a.profraw", self.dir / "symbolic")
        os.link(self.dir / "list", self.dir / "hard")

    def contents(self):
        return {path.name: path.read_bytes() for path in self.dir.iterdir()}

    def test_what_is_refused(self):
        before = self.contents()
        for line in ["show a.profdata -o a.profdata", "show a.profraw -o a.profdata", "show a.profraw -o a.proftext",
                     "overlap a.profraw a.profdata -o a.profdata", "overlap a.profraw a.profraw -o jitscope.rec",
                     "merge a.profraw -o jitscope.rec", "merge a.profraw -o a.profraw", "merge a.profraw -o symbolic",
                     "merge a.profdata -o a.profraw", "merge -f list -o list", "merge -f list -o hard",
                     "merge --debug-info=program a.profraw -o program", "merge --text a.profdata -o a.profdata",
                     "merge a.proftext -o a.proftext", "merge --function=main a.profdata -o a.profdata",
                     "merge --llvm-version=14 mcdc.profdata -o mcdc.profdata",
                     "merge --failure-mode=warn damaged.profdata a.profraw -o damaged.profdata"]:
            with self.subTest(line):
                self.assertRegex(self.profdata(*line.split(), status=1).stderr, "error: .*(overwrite|damaged)")
                self.assertEqual(self.contents(), before)

    def test_a_sum_may_be_added_to(self):
        for name, options in ("a.profdata", []), ("a.proftext", ["--text"]):
            self.assertEqual(self.profdata("merge", *options, name, SECOND, "-o", name).stderr, "")
            self.assertEqual(self.contents()[name], self.merged(*options, FIRST, SECOND))

    def test_an_old_sum_in_an_input_directory_draws_a_warning(self):
        (self.dir / "runs").mkdir()
        shutil.copy(FIRST, self.dir / "runs")
        command = ["merge", "runs", "-o", "runs/sum.profdata"]
        self.assertEqual(self.profdata(*command).stderr, "")
        self.assertIn("count twice", self.profdata(*command).stderr)

    def test_a_report_replaces_a_report(self):
        self.profdata("show", "a.profraw", "-o", "report")
        self.profdata("overlap", "a.profraw", "a.profdata", "-o", "report")
        self.assertIn(b"overlap", self.contents()["report"])


if __name__ == "__main__":
    harness.main()
