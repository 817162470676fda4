"""Builds the fixtures, and reads what binutils, LLVM and our reader say of them."""
import json
import re
from pathlib import Path

import harness

FIXTURES = Path(__file__).resolve().parent / "fixtures"
KERNEL = FIXTURES / "kernel.c"
KERNEL_FUNCTIONS = ("outer", "plain", "split", "rarely", "entry")
DESCRIBE = harness.PROGRAMS / "object_describe"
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

    def describe(self, path, addresses, *sections):
        answer = self.call(DESCRIBE, path, *sections,
                           input="".join(f"{address:x}\n" for address in addresses))
        return [json.loads(line) for line in answer.stdout.splitlines()]

    def frames(self, path, addresses, *sections):
        return [function and function["frames"] for function in self.describe(path, addresses, *sections)]

    def names(self, path, addresses):
        return [frames and frames[-1][0] for frames in self.frames(path, addresses)]

    def expected_frames(self, path, addresses):
        answer = self.call("llvm-symbolizer-19", "--output-style=JSON", "--obj", path, *map(hex, addresses))
        return [[[
            frame["FunctionName"].split(".")[0], frame["FileName"] if frame["Line"] else "", frame["Line"]]
                 for frame in place["Symbol"]] for place in json.loads(answer.stdout)]

    def bytes_of(self, path, functions=KERNEL_FUNCTIONS):
        return [
            address for name, (start, size) in sorted(self.symbols(path).items())
            if name.split(".")[0] in functions for address in range(start, start + size)]

    def link(self, *flags, compiler="gcc", output="program"):
        self.call(compiler, "-O2", "-g", *flags, KERNEL, FIXTURES / "main.c", "-o", output)
        return self.dir / output
