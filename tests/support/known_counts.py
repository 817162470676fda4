"""tests/workloads/known_counts.c, and text sample profiles of it."""
import re
from dataclasses import dataclass, field

import harness

SOURCE = harness.WORKLOADS / "known_counts.c"
FLAGS = ["-gline-tables-only", "-fdebug-info-for-profiling", "-funique-internal-linkage-names"]


@dataclass
class Function:
    """Places are pairs of a line's offset and a discriminator."""
    total: int
    head: int = 0
    lines: dict = field(default_factory=dict)
    targets: dict = field(default_factory=dict)  # by place, then name
    inlinees: dict = field(default_factory=dict)  # by place and name

    def at(self, offset):
        return max(count for (line, _), count in self.lines.items() if line == offset)

    def targets_at(self, offset):
        return {name: count for (line, _), targets in self.targets.items() if line == offset
                for name, count in targets.items()}


def plain(symbol):
    """A static function's name, from the symbol that -funique-internal-linkage-names gives it."""
    return re.sub(r"^_ZL\d+([a-z_]+)j\.__uniq\.\d+$", r"\1", symbol)


def parse(text):
    functions, open_functions = {}, []
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip())
        del open_functions[depth:]
        if depth == 0:
            name, total, head = line.rsplit(":", 2)
            open_functions.append(functions.setdefault(plain(name), Function(int(total), int(head))))
            continue
        offset, discriminator, first, rest = re.fullmatch(r" +(\d+)\.?(\d*): (\S+)(.*)", line).groups()
        place, function = (int(offset), int(discriminator or 0)), open_functions[-1]
        if first.isdigit():
            function.lines[place] = int(first)
            function.targets[place] = {plain(name): int(count) for name, count in re.findall(r"(\S+):(\d+)", rest)}
        else:
            name, total = first.rsplit(":", 1)
            open_functions.append(function.inlinees.setdefault((place, plain(name)), Function(int(total))))
    return functions


def offset_of(comment):
    """The distance of the line with this comment from the first line of its function."""
    lines = SOURCE.read_text().splitlines()
    number = next(number for number, line in enumerate(lines) if line.endswith(f"/* {comment} */"))
    return next(distance for distance in range(number) if re.match(r"\w.*\) \{$", lines[number - distance]))
