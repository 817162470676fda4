"""The VTune sink, through Intel's real client library to a collector that records."""
import cases
import harness
from cases import CASES, HOST, events_of

COLLECTOR = harness.PROGRAMS / "librecording_vtune.so"
UNDER_VTUNE = {"INTEL_JIT_PROFILER64": COLLECTOR, "INTEL_LIBITTNOTIFY64": COLLECTOR,
               "INTEL_ITTNOTIFY_GROUPS": "module"}


def frames_at(methods, address, parent=None):
    """What VTune would show, by the rules in Intel's header."""
    covering = [method for method in methods
                if method.get("parent") == parent and 0 <= address - method["address"] < method["size"]]
    if not covering:
        return []
    [method] = covering
    line = next((line for end, line in method["lines"] if address - method["address"] < end), 0)
    return frames_at(methods, address, method["id"]) + [(method["name"], method["file"] or None, line)]


def calls_of(result):
    return [event for event in events_of(result) if "call" in event]


class VTuneTest(cases.TestCase):
    def test_shared_cases(self):
        methods, seen = [], []
        for event in events_of(self.call(CASES, env=UNDER_VTUNE)):
            if "ran" in event:
                seen.append(frames_at(methods, event["ran"]))
                self.assertEqual(frames_at(methods, event["ran"] + 31), seen[-1])
            elif "gone" in event:
                self.assertEqual(frames_at(methods, event["gone"]), [])
            elif event["call"] == "unload":
                methods = [method for method in methods if method["id"] != event["id"]]
            else:
                methods.append(event)
        # An event has one file, so a row from another comes as an inlined method of the same name.
        foreign = [("several_files", cases.OTHER, 31)]
        self.assertEqual(seen, [frames + [("several_files", cases.MAIN, 0)] if frames == foreign else frames
                                for frames in cases.BLOCKS])
        self.assertEqual([method for method in methods if method["call"] == "load"], [])

    def test_pieces_share_an_id_and_nothing_else_does(self):
        loads = [call for call in calls_of(self.call(CASES, env=UNDER_VTUNE)) if call["call"] != "unload"]
        pieces = [load for load in loads if load["name"] == "several_ranges"]
        self.assertEqual([piece["id"] for piece in pieces], [pieces[0]["id"]] * 2)
        self.assertEqual(len({(load["id"], load["name"]) for load in loads}), len({load["id"] for load in loads}))
        self.assertEqual({load["module"] for load in loads if load["call"] == "load"}, {"toy"})

    def test_an_object_goes_whole(self):
        path = self.make_object()
        result = self.call(HOST, "open", f"object={path}", "unload_object", "close", env=UNDER_VTUNE)
        load, unload = calls_of(result)
        self.assertNotIn("listed", result.stdout)
        self.assertEqual((load["call"], load["name"], load["type"], load["magic"], load["size"]),
                         ("module_load", "0123456789abcdef" * 2, 1, "ELF", path.stat().st_size))
        [[name, kind, flags, address, size, offset]] = load["sections"]
        self.assertEqual((name, kind, flags, address % 4096, offset), (".text", 3, 0x60000000, 16, 64))
        self.assertGreater(size, 0)
        self.assertEqual(unload, {**load, "call": "module_unload"})

    def test_an_object_goes_as_methods_on_request(self):
        result = self.call(HOST, "open", f"object={self.make_object()}", "unload_object", "close",
                           env={**UNDER_VTUNE, "INTEL_JIT_BACKWARD_COMPATIBILITY": 1})
        load, unload = calls_of(result)
        self.assertEqual((load["name"], unload), ("listed_function", {"call": "unload", "id": load["id"]}))

    def test_our_own_collector_is_not_called(self):
        ours = {"INTEL_JIT_PROFILER64": harness.PROGRAMS / "libmarked_collector.so"}
        result = self.call(HOST, "open", "sinks", "close", env=ours)
        self.assertEqual((events_of(result)[1]["sinks"], result.stderr), (0, ""))
        self.assertIn("VTune is not collecting", self.with_sinks("vtune", HOST, "open", "close", env=ours).stderr)

    def test_exclusion_beats_detection(self):
        self.assertEqual(calls_of(self.call(HOST, "open=excluding", "load=f", "close", env=UNDER_VTUNE)), [])


if __name__ == "__main__":
    harness.main()
