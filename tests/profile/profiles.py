"""What the tests of `jitscope profdata` share, and a writer of the raw files that no compiler here makes."""
import hashlib
import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
CORPUS = HERE / "corpus"
LLVM_22 = CORPUS / "llvm-22"
PROFDATA = harness.BUILD / "jitscope-profdata"
IR = 1 << 56


class TestCase(harness.TestCase):
    def profdata(self, *arguments, **options):
        return self.call(PROFDATA, *arguments, **options)

    def merged(self, *arguments, **options):
        """The bytes that a merge writes."""
        self.profdata("merge", "-o", "merged", *arguments, **options)
        return (self.dir / "merged").read_bytes()

    def refusal(self, *arguments, status=1):
        """The message of a merge that must fail and write nothing."""
        result = self.profdata("merge", "-o", "refused", *arguments, status=status)
        self.assertEqual(list(self.dir.glob("refused*")), [])
        return result.stderr

    def shown(self, *arguments):
        return json.loads(self.profdata("show", "--json", *arguments).stdout)

    def functions(self, *arguments):
        return {function["name"]: function for function in self.shown(*arguments)["functions"]}

    def write(self, name, contents):
        (self.dir / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name


def values_of(site):
    return [(value.get("name", value.get("size")), value["count"]) for value in site["values"]]


@dataclass
class Function:
    name: str
    counters: list
    hash: int = 1
    address: int = 0
    calls: list = field(default_factory=list)  # for each site, a list of (address, count)


def padded(data):
    return data + bytes(-len(data) % 8)


def uleb(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + uleb(number >> 7)


def name_hash(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def value_data(function, order):
    sites = function.calls
    kind = struct.pack(order + "II", 0, len(sites)) + padded(bytes(len(site) for site in sites))
    kind += b"".join(struct.pack(order + "QQ", *value) for site in sites for value in site)
    return struct.pack(order + "II", 8 + len(kind), 1) + kind if sites else b""


def raw_profile(functions, version=8, order="<", pointer="Q", relative=None, image=0x400000, names=None,
                windows=False):
    """One module of raw version 5 to 8, written from the format's description alone."""
    relative = version >= 8 if relative is None else relative
    mask = 2 ** (32 if windows else 8 * struct.calcsize(pointer)) - 1
    record_size = 48 if pointer == "Q" else 40
    counters_address, records_address = image + 0x8000 + windows, image + 0x9000
    records, counters = b"", bytes(7 * windows)
    for index, function in enumerate(functions):
        origin = records_address + index * record_size if relative else 0
        records += padded(struct.pack(
            f"{order}QQ{pointer * 3}IHH", name_hash(function.name), function.hash,
            (counters_address + len(counters) - origin) & mask, function.address, 0,
            len(function.counters), len(function.calls), 0))
        counters += struct.pack(f"{order}{len(function.counters)}Q", *function.counters)
    counters = padded(counters)
    if names is None:
        text = "\1".join(function.name for function in functions).encode()
        names = uleb(len(text)) + uleb(0) + text
    delta = (counters_address - (records_address if relative else 0)) & mask
    fields = [len(functions), 0, len(counters) // 8, 0, len(names), delta, image + 0x7000, 1]
    fields = fields + [0] if version == 6 else [0] + fields if version > 6 else fields
    magic = 0xff6c70726f667281 if pointer == "Q" else 0xff6c70726f665281
    header = struct.pack(f"{order}{2 + len(fields)}Q", magic, IR | version, *fields)
    values = b"".join(value_data(function, order) for function in functions)
    return header + records + counters + padded(names) + values


def old_indexed_profile(function, version):
    """An indexed file of version 1 to 4 with one function of the frontend's."""
    def words(*numbers):
        return struct.pack(f"<{len(numbers)}Q", *numbers)
    counters = function.counters
    record = words(function.hash, *[len(counters)] * (version >= 2), *counters, *[8] * (version >= 3))
    summary = words(6, 0, 1, len(counters), counters[0], max(counters), max(counters[1:]), sum(counters))
    summary *= version >= 4
    name = function.name.encode()
    bucket = padded(b"\1\0" + words(name_hash(function.name), len(name), len(record)) + name + record)
    start = 40 + len(summary)
    header = words(0x8169666f72706cff, version, counters[0], 0, start + len(bucket))
    return header + summary + bucket + words(1, 1, start)
