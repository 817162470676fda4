"""An object reported through <jitscope/object.h>, as stand-ins for VTune and libopagent record it."""
import hashlib
import json

import binaries
import harness
from binaries import FIXTURES, HOST, KERNEL, PLAIN_LOOP

COLLECTOR = harness.PROGRAMS / "librecording_vtune.so"
UNDER_VTUNE = {
    "INTEL_JIT_PROFILER64": COLLECTOR,
    "INTEL_LIBITTNOTIFY64": COLLECTOR,
    "INTEL_ITTNOTIFY_GROUPS": "module"}
BSS, DATA, TEXT = 1, 2, 3
EXECUTE, READ, WRITE = 0x20000000, 0x40000000, 0x80000000


class StandInsTest(binaries.TestCase):
    def calls(self, kernel, env):
        return [json.loads(line) for line in self.call(HOST, kernel, 1, env=env).stdout.splitlines()]

    def test_vtune_gets_the_object_with_its_loaded_sections(self):
        kernel = self.compile_kernel()
        load, unload = self.calls(kernel, UNDER_VTUNE)
        self.assertEqual((load["call"], load["name"], load["size"]),
                         ("module_load", hashlib.md5(kernel.read_bytes()).hexdigest(), kernel.stat().st_size))
        self.assertEqual(unload, {**load, "call": "module_unload"})
        loaded = {
            name: (size, offset)
            for name, (_, _, offset, size, flags) in self.sections(kernel).items() if "A" in flags}
        self.assertEqual({name: (size, offset) for name, _, _, _, size, offset in load["sections"]}, loaded)
        kinds = {name: (kind, flags) for name, kind, flags, *_ in load["sections"]}
        self.assertEqual([kinds[".text"], kinds[".eh_frame"], kinds[".bss"]], [(TEXT, READ | EXECUTE),
                                                                               (DATA, READ),
                                                                               (BSS, READ | WRITE)])
        self.assertEqual(len({address
                              for _, _, _, address, size, _ in load["sections"] if size}),
                         sum(size > 0 for size, _ in loaded.values()))

    def test_vtune_gets_methods_for_backward_compatibility(self):
        kernel = self.compile_kernel()
        calls = self.calls(kernel, {**UNDER_VTUNE, "INTEL_JIT_BACKWARD_COMPATIBILITY": 1})
        loads = [call for call in calls if call["call"] == "load"]
        self.assertCountEqual([(load["name"], load["size"]) for load in loads], self.parts(kernel))
        plain, = (load for load in loads if load["name"] == "plain")
        self.assertEqual(plain["file"], str(KERNEL))
        self.assertIn(PLAIN_LOOP, [line for _, line in plain["lines"]])
        self.assertIn(("scramble", str(FIXTURES / "mixing.h")),
                      [(call["name"], call["file"]) for call in calls if call["call"] == "inline"])
        self.assertCountEqual([call["id"] for call in calls if call["call"] == "unload"],
                              {load["id"]
                               for load in loads})

    def test_oprofile_gets_functions_with_lines(self):
        kernel = self.compile_kernel()
        (self.dir / "libopagent.so.1").symlink_to(harness.PROGRAMS / "librecording_opagent.so")
        calls = self.calls(kernel, {"JITSCOPE_SINKS": "oprofile", "LD_LIBRARY_PATH": self.dir})
        loads = [call for call in calls if call["call"] == "load"]
        self.assertCountEqual([(load["name"], load["size"]) for load in loads], self.parts(kernel))
        rows = {(file, line) for call in calls if call["call"] == "lines" for _, file, line in call["rows"]}
        self.assertIn((str(KERNEL), PLAIN_LOOP), rows)
        self.assertCountEqual([call["address"] for call in calls if call["call"] == "unload"],
                              [load["address"] for load in loads])


if __name__ == "__main__":
    harness.main()
