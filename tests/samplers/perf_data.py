"""Builds perf.data files of the kinds that this machine's processor, kernel or perf cannot record."""
import struct

KERNEL, USER, GUEST_KERNEL = 1, 2, 4
EXEC = 1 << 13
HARDWARE, SOFTWARE, TRACEPOINT, CACHE, RAW = range(5)
IP, TID, TIME, READ, CALLCHAIN, ID, PERIOD, BRANCHES = 1, 2, 4, 0x10, 0x20, 0x40, 0x100, 0x800
EXCLUDE_KERNEL, EXCLUDE_HV, FREQUENCY, PRECISE, SAMPLE_ID_ALL, EXCLUDE_GUEST = (
    1 << bit for bit in (5, 6, 10, 15, 18, 20))
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - number for number in (128, 512, 640))
KERNEL_START = 0xffffffff81000000
PID = 4194500  # above any that Linux gives out, so no perf map has it


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def text(string):
    return string.encode() + bytes(8 - len(string) % 8)


def record(kind, body, misc=USER):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class PerfData:
    """Records are a millisecond apart unless they are given a time. Events have ids from 1."""

    def __init__(self, fields=IP | TID | TIME | ID | PERIOD, flags=SAMPLE_ID_ALL | EXCLUDE_GUEST, attribute_size=112):
        self.fields, self.flags, self.attribute_size = fields, flags, attribute_size
        self.events, self.names, self.records = [], [], []
        self.time = 10**9

    def event(self, kind=HARDWARE, config=0, name=None, flags=0, period=1000, read_format=0, branch_kinds=0):
        head = struct.pack("<II", kind, self.attribute_size)
        head += words(config, period, self.fields, read_format, self.flags | flags)
        head += words(0, 0, 0, branch_kinds) if branch_kinds else b""
        self.events.append(head.ljust(self.attribute_size, b"\0"))
        self.names += [name] if name else []
        return self

    def pick(self, *fields):
        return b"".join(value for bit, value in fields if self.fields & bit)

    def origin(self, pid, tid=None, time=None, event=1):
        self.time += 10**6
        return self.pick((TID, struct.pack("<ii", pid, tid or pid)), (TIME, words(self.time if time is None else time)),
                         (ID, words(event)))

    def side_band(self, kind, body, misc=USER, pid=PID, **origin):
        trailer = self.origin(pid, **origin) if self.flags & SAMPLE_ID_ALL else b""
        self.records.append(record(kind, body + trailer, misc))

    def map(self, start, path, size=0x1000, pid=PID, misc=USER, **origin):
        self.side_band(1, struct.pack("<ii", pid, pid) + words(start, size, 0) + text(path), misc, pid, **origin)

    def map_by_build_id(self, start, path, size, build_id):
        identity = struct.pack("<B3x20sII", len(build_id), build_id, 5, 2)  # then readable, executable and private
        self.side_band(10, struct.pack("<ii", PID, PID) + words(start, size, 0) + identity + text(path), USER | 1 << 14)

    def map_kernel(self, start=KERNEL_START, path="[kernel.kallsyms]_text", size=0x100000):
        self.map(start, path, size, pid=-1, misc=KERNEL, time=0)

    def name(self, name, pid=PID, **origin):
        self.side_band(3, struct.pack("<ii", pid, pid) + text(name), pid=pid, **origin)

    def fork(self, pid, parent=PID, **origin):
        self.side_band(7, struct.pack("<4iQ", pid, parent, pid, parent, self.time), 0, **origin)

    def exit(self, pid=PID):
        self.side_band(4, struct.pack("<4iQ", pid, 1, pid, 1, self.time), 0, pid)

    def sample(self, address, period=1000, misc=USER, pid=PID, counts=(), chain=(), branches=(), **origin):
        rest = self.pick((PERIOD, words(period)), (READ, words(*counts)), (CALLCHAIN, words(len(chain), *chain)),
                         (BRANCHES, words(len(branches)) + b"".join(words(*branch, 0) for branch in branches)))
        self.records.append(record(9, self.pick((IP, words(address))) + self.origin(pid, **origin) + rest, misc))

    def deferred_chain(self, cookie, chain, **origin):
        self.side_band(22, words(cookie, len(chain), *chain), **origin)

    def descriptions(self):
        body = struct.pack("<II", len(self.events), self.attribute_size)
        for number, (event, name) in enumerate(zip(self.events, self.names), 1):
            body += event + struct.pack("<II", 1, len(text(name))) + text(name) + words(number)
        return body

    def file(self, magic=b"PERFILE2", header_size=104):
        ids = words(*range(1, len(self.events) + 1))
        table = b"".join(event + words(header_size + 8 * i, 8) for i, event in enumerate(self.events))
        data = b"".join(self.records)
        start = header_size + len(ids) + len(table)
        event_names = 1 << 12 if self.names else 0
        header = magic + words(header_size, self.attribute_size + 16, start - len(table), len(table), start, len(data),
                               0, 0, event_names, 0, 0, 0)
        features = words(start + len(data) + 16, len(self.descriptions())) + self.descriptions() if self.names else b""
        return header[:header_size] + ids + table + data + features

    def stream(self):
        events = (record(64, event + words(number)) for number, event in enumerate(self.events, 1))
        return b"PERFILE2" + words(16) + b"".join((*events, *self.records))
