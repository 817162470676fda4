"""Random source files, random edits of them, and the recordings that their runs would give."""
import copy
import itertools
import zlib
from collections import namedtuple

import recordings

Place = namedtuple("Place", "file line column name")
COMMON_LINES = ["let s = 0;", "s += step(n);", "if (s > n) s -= n;", "return s;"]
EDITS = "comment", "uncomment", "grow", "shrink", "rewrite", "insert", "remove", "swap", "indent", "named"


class Function:
    """Its `number` is its identity. A twin has a text that others may have too."""
    numbers = itertools.count(1)

    def __init__(self, generator, named=False):
        self.number = next(self.numbers)
        self.name = f"named{self.number}" if named else None
        self.is_twin = not named and generator.random() < 0.25
        own = [] if self.is_twin else [f"s ^= {self.number};"]
        self.is_short = not named and generator.random() < 0.5
        self.body = own or COMMON_LINES[1:2]
        if not self.is_short:
            self.body = generator.sample(COMMON_LINES, generator.randint(1, 2)) + own + COMMON_LINES[-1:]
        if self.is_twin and not self.is_short:
            self.body = list(COMMON_LINES)
        self.joins_line = self.is_short and generator.random() < 0.3
        self.is_cold = generator.random() < 0.25


class Source:
    """A list of functions and comments, in one of three styles: arrows with columns, or lambdas without."""

    def __init__(self, generator, name, style):
        self.name, self.style, self.indent = name, style, ""
        self.items = [Function(generator, generator.random() < 0.25) for _ in range(generator.randint(2, 9))]

    def functions(self):
        return [item for item in self.items if isinstance(item, Function)]

    def edited(self, generator, kinds):
        other = copy.deepcopy(self)
        for kind in kinds:
            other.edit(generator, kind)
        return other

    def edit(self, generator, kind):
        function = generator.choice(self.functions())
        anywhere = generator.randint(0, len(self.items))
        fresh = f"s *= {next(Function.numbers)};"
        if kind == "comment":
            self.items.insert(anywhere, f"// {fresh}")
        elif kind == "uncomment":
            self.items = self.functions()
        elif kind == "grow" and not function.is_short:
            function.body.insert(generator.randint(0, len(function.body) - 1), fresh)
        elif kind == "shrink" and len(function.body) > 3 and not function.is_twin:
            del function.body[0]
        elif kind == "rewrite":
            function.body[generator.randrange(len(function.body))] = fresh
        elif kind in ("insert", "named"):
            self.items.insert(anywhere, Function(generator, kind == "named"))
        elif kind == "remove" and len(self.functions()) > 1:
            self.items.remove(function)
        elif kind == "swap" and not function.is_twin:  # nothing could tell that twins were swapped
            self.items.remove(function)
            self.items.insert(anywhere, function)
        elif kind == "indent":
            self.indent += "  "

    def lay_out(self, folder):
        """The text, and for each function its place and last line."""
        lines, places, serials = [f"// {self.name}", "start();"], {}, itertools.count()
        may_join = False
        for item in self.items:
            if isinstance(item, str):
                lines.append(item)
                may_join = False
                continue
            opening = f"function {item.name}" if item.name else "run("
            if not (may_join and item.joins_line and self.style != "python"):
                lines.append(self.indent)
            line, column = len(lines), len(lines[-1] + opening) + 1
            if item.is_short:
                lines[-1] += f"{opening}n => {{ {item.body[0]} }}); "
            else:
                lines[-1] += opening + ("(n) {" if item.name else "n => {")
                lines += [f"{self.indent}  {text}" for text in item.body]
                lines.append(self.indent + ("}" if item.name else "});"))
            may_join, last = item.is_short, len(lines)
            name = item.name or {"js": "(anonymous)", "python": "<lambda>"}.get(self.style)
            if self.style == "java":  # a method is known by its statements
                name = f"{self.name}.{name or f'lambda$main${next(serials)}'}"
                line, last = line + (not item.is_short), last - (not item.is_short)
            places[item.number] = Place(f"{folder}/{self.name}", line, column * (self.style == "js"), name), last
        return "\n".join(lines + ["finish();", ""]).encode(), places


def samples_of(function):
    """No two functions have as many, so a row tells which functions it pairs."""
    return function.number + 100


def record(generator, sources, folder, evidence):
    """`evidence` is "outline", "checksum" or "none". Returns the recording and the functions that it has."""
    recording, sampled = recordings.Recording(), set()
    for source in sources:
        text, places = source.lay_out(folder)
        starts = []
        for function in source.functions():
            # Without columns or outlines, a function that had as many samples is taken to be gone if it is missed.
            may_be_missed = evidence == "outline" and not (source.style == "java" and function.is_short)
            if function.is_cold and may_be_missed and generator.random() < 0.5:
                continue
            place, last = places[function.number]
            rows = [{"offset": offset, "line": line} for offset, line in enumerate(range(place.line, last + 1))]
            address = recording.code(place.name, file=place.file, line=place.line, column=place.column, lines=rows)
            recording.sample(samples_of(function), address)
            sampled.add(function.number)
            starts += [{"line": place.line, "column": place.column}] * bool(place.column)
        if evidence != "none":
            outline = {"text": text, "starts": starts} if evidence == "outline" else {}
            path = f"{folder}/{source.name}"
            recording.add("source", file=path, path=path, size=len(text), crc32=zlib.crc32(text), **outline)
    return recording, sampled
