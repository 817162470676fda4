"""The sinks that write files or call OProfile, and how they behave inside a process."""
import errno
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import cases
import harness
from cases import CASES, HOST, events_of, names_in_dump

PERFMAP, JITDUMP, GDB, OPROFILE = 4, 8, 16, 64
OPAGENT = {"JITSCOPE_OPAGENT": harness.PROGRAMS / "librecording_opagent.so"}


def pids_of(result):
    return [event["pid"] for event in events_of(result) if "pid" in event]


class FilesTest(cases.TestCase):
    def names_in_map(self, pid):
        return [name for _, _, name in self.take_map(pid)]

    def after_shell(self, preparation, *commands):
        """Runs the host with the perf map on, under the pid of a shell that first prepares $map."""
        return self.with_sinks("perfmap", "sh", "-c", f'map=/tmp/perf-$$.map; {preparation}; exec "$@"', "sh",
                               HOST, *commands)

    def test_shared_cases_in_the_perf_map(self):
        result = self.with_sinks("perfmap", "sh", "-c", 'echo "{\\"pid\\": $$}"; exec "$0"', CASES)
        lines = self.take_map(pids_of(result)[0])
        addresses = [event["ran"] for event in events_of(result) if "ran" in event]
        names = [[name for start, size, name in lines if start <= address < start + size] for address in addresses]
        reused = ["unloaded", "after_unload", "overwriter"]
        self.assertEqual(names, [reused if name in reused else [name] for name, _, _ in cases.FLAT_BLOCKS])

    def test_a_name_cannot_forge_a_line(self):
        result = self.with_sinks("perfmap", HOST, "open", "load=a\n1000 10 forged\r", "load=f", "close")
        self.assertEqual(self.names_in_map(pids_of(result)[0]), ["a\\x0a1000 10 forged\\x0d", "f  "])

    def test_links_are_not_followed(self):
        victim = self.dir / "victim"
        victim.write_text("kept\n")
        for link in ("ln -s", "ln"):
            result = self.after_shell(f"{link} {victim} $map || ln -s {victim} $map", "open", "load=one", "close")
            os.remove(f"/tmp/perf-{pids_of(result)[0]}.map")
            self.assertIn("is a link", result.stderr)
            self.assertEqual(victim.read_text(), "kept\n")

    def test_another_jits_lines_stay_and_a_dead_process_s_go(self):
        result = self.after_shell("echo 1 1 neighbour >$map", "open", "load=ours", "close")
        self.assertEqual(self.names_in_map(pids_of(result)[0]), ["neighbour", "ours"])
        result = self.after_shell("echo 1 1 stale >$map; touch -d yesterday $map", "open", "load=ours", "close")
        self.assertEqual(self.names_in_map(pids_of(result)[0]), ["ours"])

    def test_a_child_gets_its_own_files_with_the_live_code(self):
        result = self.with_sinks("perfmap,jitdump", HOST, "open", "load=first", "load=dead", "unload", "open",
                                 "load=second", f"object={self.make_object()}", "[", "load=child", "]", "load=later")
        parent, child = pids_of(result)
        shared = ["first", "second", "listed_function"]
        for pid, names in ((parent, shared + ["dead", "later"]), (child, shared + ["child"])):
            self.assertCountEqual(self.names_in_map(pid), names)
            self.assertCountEqual(names_in_dump(self.dump_of(pid)), names)

    def test_a_fork_survives_code_that_was_unmapped_unreported(self):
        result = self.with_sinks("jitdump", HOST, "open", "load=vanished", "unmap", "[", "]", "close")
        self.assertEqual(names_in_dump(self.dump_of(pids_of(result)[1])), ["vanished"])

    def test_everything_reported_survives_sigkill(self):
        result = self.with_sinks("perfmap,jitdump", HOST, "open", "many=5000", "die", status=-signal.SIGKILL)
        names = [f"many_{i}" for i in range(5000)]
        self.assertEqual(self.names_in_map(pids_of(result)[0]), names)
        self.assertEqual(names_in_dump(self.dump_of(pids_of(result)[0])), names)

    def test_a_dump_is_whole_when_killed_in_full_flow(self):
        for delay in range(8):
            with subprocess.Popen([HOST, "open", "load=first", "sinks", "many=1000000", "wait"], stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE,
                                  env={"JITSCOPE_SINKS": "jitdump", "JITDUMPDIR": self.dir}) as host:
                host.stdout.readline(), host.stdout.readline()
                time.sleep(delay / 2000)
                host.kill()
            names = names_in_dump(self.dump_of(host.pid), may_be_growing=True)
            self.assertEqual(names, ["first"] + [f"many_{i}" for i in range(len(names) - 1)])

    def test_a_host_s_files_are_safe_when_it_reuses_our_descriptors(self):
        result = self.with_sinks("perfmap,jitdump", HOST, "open", "daemon=own", "many=2000", "close")
        self.assertEqual((self.dir / "own").stat().st_size, 0)
        self.assertEqual(len(self.take_map(pids_of(result)[0])), 2000)
        self.assertEqual(len(names_in_dump(self.dump_of(pids_of(result)[0]))), 2000)

    def test_a_sink_that_runs_out_of_room_stops_alone_and_says_so_once(self):
        result = self.with_sinks("perfmap,jitdump", HOST, "open", "many=3000", "sinks", "close",
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)))
        self.assertEqual(result.stderr, "log: the jitdump sink failed and is now off: File too large\n")
        self.assertEqual(events_of(result)[1]["sinks"], PERFMAP)
        self.assertEqual(len(self.take_map(pids_of(result)[0])), 3000)
        self.assertGreater(len(names_in_dump(self.dump_of(pids_of(result)[0]))), 1000)


class ChoosingTest(cases.TestCase):
    def test_nothing_is_on_or_printed_by_default(self):
        result = self.call(HOST, "open=quiet", "sinks", "enable=1", "close")
        self.assertEqual(events_of(result)[1:], [{"sinks": 0, "wants": 0}, {"result": -errno.ENODEV}])
        self.assertEqual(result.stderr, "")

    def test_the_variable_is_read_as_typed(self):
        result = self.with_sinks(" GDB, ,JitDump,prefmap\r\n", HOST, "open=quiet", "sinks", "close")
        self.assertEqual(events_of(result)[1], {"sinks": GDB | JITDUMP, "wants": 15})
        self.assertRegex(result.stderr, '^libjitscope: JITSCOPE_SINKS names "prefmap"; expected .*perfmap.*\n$')

    def test_exclusion_beats_the_variable(self):
        self.assertEqual(events_of(self.with_sinks("gdb", HOST, "open=excluding", "sinks", "close"))[1]["sinks"], 0)

    def test_each_failure_names_its_cause(self):
        result = self.with_sinks("run,jitdump,oprofile", HOST, "open", "load=f", "close",
                                 env={"JITDUMPDIR": "missing", "JITSCOPE_OPAGENT": "/missing.so"})
        self.assertRegex(result.stderr, "^log: the run sink is off: .* not started by `jitscope run`\n"
                         "log: the jitdump sink is off: cannot use the folder missing: No such.*\n"
                         "log: the oprofile sink is off: cannot load libopagent .*JITSCOPE_OPAGENT.*\n$")


class OProfileTest(cases.TestCase):
    def test_shared_cases(self):
        events = events_of(self.with_sinks("oprofile", CASES, env=OPAGENT))
        self.assertEqual((events[0]["call"], events[-1]["call"]), ("open", "close"))
        live, seen = {}, []
        for event in events[1:-1]:
            if "ran" in event:
                [code] = [code for start, code in live.items() if 0 <= event["ran"] - start < code["size"]]
                rows = [row[1:] for row in code.get("rows", []) if row[0] <= event["ran"]]
                seen.append((code["name"], *(rows[-1] if rows else (None, 0))))
            elif "gone" in event:
                self.assertNotIn(event["gone"], live)
            elif event["call"] == "load":
                self.assertEqual(event["code"], event["address"])
                self.assertIs(live.setdefault(event["address"], event), event)
            elif event["call"] == "lines":
                live[event["address"]]["rows"] = event["rows"]
                self.assertEqual(event["rows"][-1][0], event["address"] + live[event["address"]]["size"])
            else:
                del live[event["address"]]
        self.assertEqual((seen, live), (cases.FLAT_BLOCKS, {}))

    def test_each_process_opens_and_closes_once(self):
        result = self.with_sinks("oprofile", HOST, "open", "close", "open", "load=f", "[", "]", "close", env=OPAGENT)
        parent, child = pids_of(result)
        calls = [(event["call"], event.get("by")) for event in events_of(result) if "call" in event]
        self.assertEqual(calls, [("open", parent), ("load", None), ("open", child), ("load", None),
                                 ("close", child), ("unload", None), ("close", parent)])

    def test_it_turns_on_only_while_operf_runs(self):
        self.assertEqual(events_of(self.call(HOST, "open", "sinks", "close", env=OPAGENT))[1]["sinks"], 0)
        # The made-up operf is kept to a PID namespace, where no other test can see it.
        operf = shutil.copy("/bin/sh", self.dir / "operf")
        result = self.call("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", operf, "-c",
                           '"$0" open sinks close; exit', HOST, env=OPAGENT)
        self.assertIn({"sinks": OPROFILE, "wants": 3}, events_of(result))

    def test_a_failure_leaves_the_other_sinks_on(self):
        result = self.with_sinks("oprofile,gdb", HOST, "open", "many=3", "sinks", "close",
                                 env={**OPAGENT, "STAND_IN_FAILS": 1})
        self.assertEqual(result.stderr, "log: the oprofile sink failed and is now off: No space left on device\n")
        self.assertIn({"sinks": GDB, "wants": 15}, events_of(result))

    def test_our_own_stand_in_is_not_called(self):
        ours = Path(harness.PROGRAMS, "libmarked_collector.so")
        result = self.with_sinks("oprofile", HOST, "open", "close", env={"JITSCOPE_OPAGENT": ours})
        self.assertIn("jitscope's own stand-in", result.stderr)


if __name__ == "__main__":
    harness.main()
