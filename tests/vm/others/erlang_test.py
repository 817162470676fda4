"""Erlang is named from the BEAM's own list of modules, with no flags."""
import harness
from unharmed import PROGRAMS, SAMPLERS, UnharmedTest, files_of

CALLS = PROGRAMS / "calls.erl"
CALLERS = {"left/1": "top/2", "right/2": "top/2", "left_leaf/1": "left/1", "right_leaf/1": "right/2"}
RELOADING = """
Load = fun(Name) ->
    Forms = ["-module(m).", "-export([run/1]).", "run(N) -> " ++ Name ++ "(N, 1).",
             Name ++ "(0, X) -> X; " ++ Name ++ "(N, X) -> " ++ Name ++ "(N - 1, (X * 31 + N) band 16#ffff)."],
    {ok, m, Code} = compile:forms([element(2, erl_parse:parse_form(element(2, erl_scan:string(F)))) || F <- Forms]),
    code:delete(m), code:purge(m), code:load_binary(m, "m.erl", Code)
end,
[begin Load(Name), m:run(30000000) end || Name <- ["first", "other", "third"]], halt().
"""


class ErlangChecks(UnharmedTest):
    def assert_callers(self):
        stacks = [(stack, count) for stack, count in self.stacks() if "calls:top/2" in stack]
        whole = 0
        for stack, count in stacks:
            own = [name.removeprefix("calls:") for name in stack[stack.index("calls:top/2"):] if "calls:" in name]
            whole += count * (stack[0] != "[cut short]" and [CALLERS.get(name) for name in own[1:]] == own[:-1])
        self.assertGreater(whole, max(20, 0.98 * sum(count for _, count in stacks)), stacks)
        self.assertLessEqual({f"calls:{name}" for name in CALLERS}, {row["name"] for row in self.jit_rows()})
        self.assert_named()

    def assert_lines(self):
        rows = [row for row in self.jit_rows("--by", "line") if row["name"] == "calls:left_leaf/1"]
        self.assertEqual({(row["file"].split("/")[-1], row["line"]) for row in rows}, {("calls.erl", 17)})


class ErlangTest(ErlangChecks):
    @harness.counts_samples
    def test_run(self):
        for _ in self.each_unharmed_run("escript", CALLS):
            self.assert_callers()
            self.assert_lines()

    @harness.counts_samples
    def test_attach(self):
        _, pid = self.start("escript", CALLS, "wait")
        for sampler in SAMPLERS:
            self.attach(pid, sampler)
            self.assert_callers()

    def test_a_killed_recorder_leaves_nothing(self):
        self.assert_survives_recorder("escript", CALLS, "wait")

    @harness.counts_samples
    def test_code_that_takes_the_place_of_purged_code(self):
        self.record("erl", "-noshell", "-eval", RELOADING)
        counts = self.self_samples()
        self.assertGreater(min(counts[f"m:{name}/2"] for name in ("first", "other", "third")), 10, counts)

    @harness.counts_samples
    def test_the_users_own_files_are_kept_and_double_no_frame(self):
        self.record("escript", CALLS, env={"ERL_FLAGS": "+JPperf true"})
        kept = [path.suffix for pid in self.pids() for path in files_of(pid)]
        self.remove_files_of_recorded()
        self.assertEqual(kept, [".map", ".dump"])
        self.assert_callers()


if __name__ == "__main__":
    harness.main()
