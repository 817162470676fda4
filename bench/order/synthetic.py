"""Traces of an imagined program of Chromium's size, as a text profile.

The program is a tree of features. A run uses a feature's parts each by a chance of their own, which also depends on the
kind of run, and uses them in an order that varies a little. A tenth of the uses are of a library, which is shared.
"""
import random
from dataclasses import dataclass
from pathlib import Path

KINDS_OF_RUN, LIBRARIES, LIBRARY_SIZE = 8, 400, 200


@dataclass
class Feature:
    functions: range
    chances: list[float]  # for each kind of run
    parts: list["Feature"]


class Program:
    def __init__(self, size: int) -> None:
        self.random, self.count = random.Random(1), 0
        self.libraries = [self.grow(LIBRARY_SIZE, []) for _ in range(LIBRARIES)]
        self.root = self.grow(size - self.count, self.libraries)
        self.names = self.random.sample(range(self.count), self.count)  # so that a name tells nothing

    def grow(self, size: int, libraries: list[Feature]) -> Feature:
        own = min(size, self.random.randint(1, 12))
        functions, self.count, left = range(self.count, self.count + own), self.count + own, size - own
        usual = self.random.choice([1, 1, 1, 1, 1, 0.9, 0.7, 0.3])
        chances = [0 if usual < 1 and self.random.random() < 0.3 else usual for _ in range(KINDS_OF_RUN)]
        parts = [self.random.choice(libraries)] if libraries and self.random.random() < 0.1 else []
        while left:
            part = self.random.randint(min(left, 1 + size // 12), min(left, 12 + size // 3))
            parts.append(self.grow(part, libraries))
            left -= part
        return Feature(functions, chances, parts)

    def run(self, feature: Feature, kind: int, trace: dict[int, None]) -> None:
        trace.update(dict.fromkeys(feature.functions))
        for _, part in sorted(enumerate(feature.parts), key=lambda item: self.random.gauss(item[0], 0.7)):
            if self.random.random() < part.chances[kind]:
                self.run(part, kind, trace)

    def trace(self) -> list[str]:
        trace: dict[int, None] = {}
        self.run(self.root, self.random.randrange(KINDS_OF_RUN), trace)
        return [f"f{self.names[function]}" for function in trace]


def write(path: Path, size: int, trace_count: int) -> None:
    program = Program(size)
    with path.open("w") as file:
        file.write(f":ir\n:temporal_prof_traces\n{trace_count}\n{trace_count}\n")
        file.writelines(f"1\n{','.join(program.trace())}\n" for _ in range(trace_count))
        file.writelines(f"f{name}\n1\n1\n1\n" for name in range(program.count))
