"""Builds the fixtures, and reads what binutils say of them."""
import re
from pathlib import Path

import harness

FIXTURES = Path(__file__).resolve().parent / "fixtures"
KERNEL = FIXTURES / "kernel.c"
HOST = harness.PROGRAMS / "object_host"


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


PLAIN_LOOP = line_of(KERNEL, "plain's loop")


class TestCase(harness.TestCase):
    def compile_kernel(self, compiler="gcc", *flags):
        """The kernel as a relocatable object."""
        self.call(compiler, "-O2", "-g", "-fPIE", *flags, "-c", KERNEL, "-o", "kernel.o")
        return self.dir / "kernel.o"

    def link_kernel(self):
        self.call("gcc", "-O2", "-g", "-fPIC", "-shared", "-nostdlib", "-Wl,-Bsymbolic", KERNEL, "-o",
                  "kernel.so")
        return self.dir / "kernel.so"

    def symbols(self, path):
        """Name to (address, size), for code."""
        rows = (line.split() for line in self.call("nm", "-S", path).stdout.splitlines())
        return {
            row[-1]: (int(row[0], 16), int(row[1], 16) if len(row) == 4 else 0)
            for row in rows if len(row) > 2 and row[-2] in "tTW"}

    def parts(self, path):
        """The name and size of each function, and again of each cold part."""
        return [(name.split(".")[0], size) for name, (_, size) in self.symbols(path).items()]

    def sections(self, path):
        """Name to (index, address, file offset, size, flags)."""
        pattern = r"\[ *(\d+)\] (\S+) +\S+ +(\w{16}) (\w+) (\w+) \w\w +([A-Za-z]*) "
        rows = re.findall(pattern, self.call("readelf", "-SW", path).stdout)
        return {
            name: (int(index), int(address, 16), int(offset, 16), int(size, 16), flags)
            for index, name, address, offset, size, flags in rows}
