"""Exported symbols, prototypes, struct layouts and constants are as released.

A line of interface.txt may never change or go, except the size of a struct that starts with `struct_size`, which
may grow. After adding to the interface, run this file with --update.
"""
import re
import sys
import unittest

import harness

RELEASED = harness.ROOT / "tests/release/interface.txt"
UPDATE = "--update" in sys.argv
LIBRARIES = ["libjitscope.so", "libjitscope-object.so", "libjitscope-profile.so", "libjitscope-llvm.so"]

LIST_TYPES = r"""
import gdb, re
for name in re.findall(r"struct jitscope_\w+(?=;)", gdb.execute("info types -q jitscope_", to_string=True)):
    print(f"{name}: {gdb.lookup_type(name).sizeof} bytes")
    for field in gdb.lookup_type(name).fields():
        print(f"{name}.{field.name}: {field.type} at {field.bitpos // 8}")
"""


class InterfaceTest(harness.TestCase):
    def symbols(self):
        for library in LIBRARIES:
            listed = self.call("nm", "-D", "--defined-only", "--format=just-symbols", harness.BUILD / library).stdout
            yield from (f"{library} exports {name}" for name in listed.split())
        table = self.call("readelf", "-sW", harness.BUILD / "libjitscope-rt.a").stdout
        public = r" (?:GLOBAL|WEAK) +(?:DEFAULT +\d+ (jitscope_rt_\w+)|\w+ +\d+ (__llvm_profile_\w+))$"
        yield from (f"libjitscope-rt.a exports {ours or llvms}" for ours, llvms in re.findall(public, table, re.M))

    def declarations(self):
        headers = sorted((harness.ROOT / "include/jitscope").iterdir())
        (self.dir / "all.c").write_text("".join(f"#include <jitscope/{header.name}>\n" for header in headers))
        llvm = self.call("llvm-config-19", "--includedir").stdout.strip()
        compile_all = ["gcc", f"-I{harness.ROOT}/include", f"-I{llvm}", "all.c"]
        self.call(*compile_all, "-c", "-g", "-fno-eliminate-unused-debug-types", "-aux-info", "prototypes")
        yield from re.findall(r"\*/ extern (.*\bjitscope_\w+ \(.*);", (self.dir / "prototypes").read_text())
        (self.dir / "types.py").write_text(LIST_TYPES)
        yield from self.call("gdb", "-nx", "-batch", "-x", "types.py", "all.o").stdout.splitlines()
        yield from re.findall(r"^#define (JITSCOPE_\w+ .+)", self.call(*compile_all, "-E", "-dM").stdout, re.M)
        enums = self.call("readelf", "--debug-dump=info", "all.o").stdout
        for name, value in re.findall(r": (JITSCOPE_\w+)\n.*DW_AT_const_value *: (\w+)", enums):
            yield f"{name} = {int(value, 0)}"

    def test_nothing_has_changed(self):
        found = sorted({*self.symbols(), *self.declarations()})
        if UPDATE:
            RELEASED.write_text("".join(f"{line}\n" for line in found))
        released = RELEASED.read_text().splitlines()
        self.assertEqual(sorted(set(released) - set(found)), [], "this breaks programs built for a release")
        self.assertEqual(sorted(set(found) - set(released)), [], "if these are meant to be public, use --update")


if __name__ == "__main__":
    unittest.main(argv=[word for word in sys.argv if word != "--update"])
