"""`show` and `overlap` print what llvm-profdata 22 prints."""
import harness
import profiles
from profiles import LLVM_22, values_of

EVERYTHING = "--all-functions --counts --ic-targets --memop-sizes --show-vtables --detailed-summary"


class Show(profiles.TestCase):
    def expect_llvms(self, line):
        with self.subTest(line):
            theirs = self.call("llvm-profdata-22", *line.split(), cwd=LLVM_22).stdout
            self.assertEqual(self.profdata(*line.split(), cwd=LLVM_22).stdout, theirs)

    def test_whole_profiles(self):
        for name in ["ir", "fe", "mcdc", "vtable", "entry-first", "loop-entries", "binary-id", "rust-pgo"]:
            self.expect_llvms(f"show {EVERYTHING} --binary-ids --profile-version {name}.profdata")
        for name in ["fe-cov.profraw", "entry-cov.profraw", "ir.proftext"]:
            self.expect_llvms(f"show {EVERYTHING} {name}")

    def test_selections(self):
        for options in ["", "--topn=3", "--function=c --counts", "--covered", "--hot-func-list",
                        "--value-cutoff=50 --all-functions", "--value-cutoff=50 --list-below-cutoff",
                        "--detailed-summary --detailed-summary-cutoffs=901000,500000",
                        "--showcs --all-functions --counts"]:
            self.expect_llvms(f"show {options} ir+cs.profdata")
        self.expect_llvms("show --text --function=apply fe.profdata")
        self.expect_llvms("show --temporal-profile-traces temporal.profraw")
        self.expect_llvms("show --binary-ids binary-id.profraw")

    def test_overlap(self):
        for arguments in ["ir.profdata ir-run2.profdata", "ir.profdata ir-cxx.profdata", "ir.profdata fe.profdata",
                          "vtable.profdata vtable.profraw", "--function=copy ir.profdata ir-run2.profdata",
                          "--value-cutoff=30 ir.profdata ir-run2.profdata", "--cs cs.profdata cs.profdata"]:
            self.expect_llvms(f"overlap {arguments}")

    def test_json(self):
        shown = self.shown("--topn=1", "--function=apply", LLVM_22 / "binary-id.profraw")
        self.assertEqual((shown["version"], shown["flags"]["ir"]), (10, True))
        self.assertEqual(shown["summary"]["total_count"], 846)
        self.assertEqual(shown["top"][0]["max_count"], 100)
        self.assertEqual(shown["binary_ids"], ["eb571eddbbeec13e5546157bb36ca326ac8da251"])
        [function] = shown["functions"]
        self.assertEqual(function["call_targets"][0]["total"], 100)
        self.assertEqual(values_of(function["call_targets"][0])[2:], [("negate", 14), (None, 14), (None, 14)])


if __name__ == "__main__":
    harness.main()
