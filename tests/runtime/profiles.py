"""Reading profiles in the runtime's tests, through LLVM's text format."""
import resource
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import harness

SOURCES = Path(__file__).resolve().parent / "programs"
ARCHIVE = harness.BUILD / "libjitscope-rt.a"
GCOV_ARCHIVE = harness.BUILD / "libjitscope-rt-gcov.a"
CALL_TARGETS, SIZES, VTABLES = range(3)
UNKNOWN = "** External Symbol **"


@dataclass
class Record:
    hash: int
    counters: list
    bitmap: list = field(default_factory=list)
    sites: dict = field(default_factory=dict)  # for each kind, a Counter for each site


@dataclass
class Profile:
    flags: list
    traces: list
    records: dict

    def __getitem__(self, name):
        """Finds a function whether or not its name starts with its file's."""
        [record] = [record for key, record in self.records.items() if without_file(key) == name]
        return record


def without_file(name):
    return name.replace(";", ":").rsplit(":", 1)[-1]


def parse_site(lines):
    site = Counter()
    for _ in range(int(lines.pop(0))):
        value, count = lines.pop(0).rsplit(":", 1)
        site[without_file(value)] += int(count)
    return site


def parse_record(lines):
    record = Record(int(lines.pop(0)), [int(lines.pop(0)) for _ in range(int(lines.pop(0)))])
    if lines and lines[0].startswith("$"):
        record.bitmap = [int(lines.pop(0), 16) for _ in range(int(lines.pop(0)[1:]))]
    for _ in range(int(lines.pop(0)) if lines and lines[0].isdigit() else 0):
        kind = int(lines.pop(0))
        record.sites[kind] = [parse_site(lines) for _ in range(int(lines.pop(0)))]
    return record


def parse(text):
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    profile = Profile([], [], {})
    while lines and lines[0].startswith(":"):
        profile.flags.append(lines.pop(0))
    if ":temporal_prof_traces" in profile.flags:
        count = int(lines.pop(0))
        del lines[0]  # how many traces were seen
        for _ in range(count):
            del lines[0]  # the weight
            profile.traces.append(lines.pop(0).rstrip(",").split(","))
    while lines:
        name = lines.pop(0)
        profile.records[name] = parse_record(lines)
    return profile


def limit_file_size(size):
    """For `preexec_fn`. Past the limit, writes fail as on a full disk, and raise SIGXFSZ besides."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def read(self, *arguments, release=22):
        """Reads with LLVM's own tool, which must have nothing to warn of."""
        result = self.call(f"llvm-profdata-{release}", "merge", "--text", "-o", "-", *arguments)
        self.assertEqual(result.stderr, "")
        return parse(result.stdout)

    def read_with_jitscope(self, *arguments):
        self.call(harness.JITSCOPE, "profdata", "merge", "--text", "-o", "merged.txt", *arguments)
        return parse((self.dir / "merged.txt").read_text())

    def files(self, pattern):
        return sorted(self.dir.glob(pattern))
