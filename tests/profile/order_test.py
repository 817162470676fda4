"""`order` lists the functions of temporal traces, in a form that lld takes and an order that saves faults."""
import random
import re

import harness
import profiles
from profiles import LLVM_22

PAGE = 32


def symbols_in(output):
    return [line for line in output.splitlines() if not line.startswith("#")]


def pages_of(trace, order):
    return {order.index(name) // PAGE for name in trace}


def area_in(output):
    return float(re.search(r"^# Total area under the page fault curve: (\S+)$", output, re.M)[1])


class Order(profiles.TestCase):
    def profile(self, traces, weights=None):
        lines = [":ir", ":temporal_prof_traces", len(traces), len(traces)]
        for trace, weight in zip(traces, weights or [1] * len(traces)):
            lines += [weight, ",".join(trace)]
        for name in dict.fromkeys(name for trace in traces for name in trace):
            lines += [name, 1, 1, 1]
        return self.write("traces", "".join(f"{line}\n" for line in lines))

    def order(self, traces, weights=None):
        return symbols_in(self.profdata("order", self.profile(traces, weights)).stdout)

    def test_one_trace_keeps_its_order(self):
        for length in 1, 5, 3000:
            trace = [f"f{number}" for number in range(length)]
            self.assertEqual(self.order([trace + trace[:1]]), trace)

    def test_functions_that_run_together_share_pages(self):
        def shuffled(prefix, pages):
            return [f"{prefix}{number}" for number in chance.sample(range(pages * PAGE), pages * PAGE)]

        chance = random.Random(1)
        traces = [shuffled("common", 2) + shuffled(f"job{job}_", pages) for job, pages in enumerate([1, 3, 2, 5, 1])]
        order = self.order(traces)
        self.assertEqual(sorted(order), sorted({name for trace in traces for name in trace}))
        fewest = sum(len(trace) for trace in traces) // PAGE
        self.assertLessEqual(sum(len(pages_of(trace, order)) for trace in traces), fewest + len(traces))

    def test_the_heavier_trace_has_its_way(self):
        forwards = [f"f{number}" for number in range(200)]
        traces = [forwards, forwards[::-1]]
        self.assertLess(forwards.index(self.order(traces, [1000, 1])[0]), PAGE)
        self.assertLess(traces[1].index(self.order(traces, [1, 1000])[0]), PAGE)
        for weights in [0, 0], [2 ** 64 - 1, 1]:
            self.assertEqual(sorted(self.order(traces, weights)), sorted(forwards))

    def test_it_does_as_well_as_llvm_on_traces_kept_aside(self):
        chance = random.Random(1)
        features = [([f"f{feature}_{number}" for number in range(chance.randint(1, 30))], chance.random())
                    for feature in range(150)]
        self.profile([[name for names, share in features if chance.random() < share for name in names]
                      for _ in range(40)])
        ours = self.profdata("order", "--num-test-traces=10", "traces").stdout
        theirs = self.call("llvm-profdata-22", "order", "--num-test-traces=10", "traces").stdout
        self.assertEqual(sorted(symbols_in(ours)), sorted(symbols_in(theirs)))
        self.assertLess(area_in(ours), area_in(theirs))
        self.assertEqual(self.profdata("order", "--num-test-traces=10", "traces").stdout, ours)

    def test_the_last_traces_of_the_file_judge(self):
        training = [f"f{number}" for number in range(3 * PAGE)]
        self.profile([training, ["f0", "new", "f1", "f64"], ["f32"]])
        output = self.profdata("order", "--num-test-traces=2", "traces").stdout
        self.assertEqual((symbols_in(output), area_in(output)), (training, 1 + 1 + 2 + 1))
        self.assertIn("must be smaller than the total number of traces: expected: < 3",
                      self.profdata("order", "--num-test-traces=3", "traces", status=1).stderr)

    def test_a_local_function_is_named_as_the_linker_knows_it(self):
        self.profile([["a.c;new", "b.c:old", "-[Class with:colons:]", "c.m;+[Class one:]", "name::space", "x\x1b"]])
        self.assertEqual(self.profdata("order", "traces").stdout.splitlines()[2:], [
            "# a.c", "new", "# b.c", "old", "-[Class with:colons:]", "# c.m", "+[Class one:]", "name::space", "x\\x1b"])

    def test_what_cannot_be_ordered_draws_a_warning(self):
        result = self.profdata("order", LLVM_22 / "ir.profdata")
        self.assertIn("no temporal traces", result.stderr)
        self.assertEqual(symbols_in(result.stdout), [])
        self.merged(self.profile([["kept", "dropped"]]), "--function=kept")
        result = self.profdata("order", "merged")
        self.assertIn("1 of the 2 functions in the traces have no name", result.stderr)
        self.assertEqual(symbols_in(result.stdout), ["kept"])

    def test_a_failure_leaves_the_old_output(self):
        old = self.merged(self.profile([["f"]]))
        self.write("old", "f\n")
        self.profdata("order", "merged", "-o", "merged", status=1)
        self.profdata("order", self.write("cut", old[:-4]), "-o", "old", status=1)
        self.assertEqual([(self.dir / name).read_bytes() for name in ("merged", "old")], [old, b"f\n"])

    def test_the_commands_of_chromium_give_lld_its_order(self):
        called = ["main", "third", "first", "fourth"]
        self.write("a.c", "".join(f"static void {name}(void) {{}}" for name in ("first", "second", "third", "fourth"))
                   + "int main(int count, char **words) { third(); first(); fourth(); if (count > 1) second(); }")
        self.call("clang-22", "-fprofile-generate", "-mllvm", "-pgo-temporal-instrumentation", "a.c", "-o", "traced")
        self.call("./traced", env={"LLVM_PROFILE_FILE": "run"})
        self.profdata("merge", "-o", "profile.profdata", "--temporal-profile-max-trace-length", 20000, "run")
        self.profdata("order", "profile.profdata", "-o", "orderfile.txt")
        link = self.call("clang-22", "-ffunction-sections", "--ld-path=ld.lld-19", "a.c", "-o", "ordered",
                         "-Wl,--symbol-ordering-file=orderfile.txt")
        self.assertEqual(link.stderr, "")
        names = [line.split()[-1] for line in self.call("nm", "-n", "ordered").stdout.splitlines()]
        self.assertEqual(names[names.index("main"):][:len(called)], called)


if __name__ == "__main__":
    harness.main()
