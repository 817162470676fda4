"""Which file of a source tree uses which, from its includes and from the symbols of its object files."""
import collections
import functools
import json
import re
import shlex
import subprocess
from pathlib import Path

COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)
INCLUDE = re.compile(r'^# *include "(.*)"', re.M)
INLINE_FUNCTION = re.compile(r"\bstatic inline\b[^;{}=]*?\b(jitscope_\w+)\(")
TAG = re.compile(r"\b(?:struct|union|enum)\s+(?:(?:__attribute__|_Alignas)\([^{;]*?\)\s+)?(jitscope_\w+)\s*\{")

Use = collections.namedtuple("Use", "user used how")


def objects_of(build):
    """Pairs of a source file and an object file that the build made of it."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        yield Path(entry["file"]).resolve(), Path(entry["directory"], words[words.index("-o") + 1])


def circles_in(edges):
    """The strongly connected components of more than one node, given pairs of nodes."""
    successors = collections.defaultdict(set)
    for start, end in edges:
        successors[start].add(end)

    def reached_from(node):
        reached, waiting = set(), {node}
        while waiting:
            reached |= waiting
            waiting = {end for start in waiting for end in successors.get(start, ())} - reached
        return reached

    reach = {node: reached_from(node) for node in successors}
    components = {frozenset(other for other in reach[node] if node in reach.get(other, ())) for node in reach}
    return sorted(sorted(component) for component in components if len(component) > 1)


def explained_circles(uses, ends_of):
    """For each circle, a line for each step. `ends_of` makes two nodes of a use, or None of one to ignore."""
    steps = {ends: use for use in sorted(uses, reverse=True) if (ends := ends_of(use)) and ends[0] != ends[1]}
    return [sorted(" ".join((use.user, use.how, "of", use.used)) for ends, use in steps.items()
                   if set(ends) <= set(circle)) for circle in circles_in(steps)]


def modules_of(use):
    """A .c file and the header of its name are one module."""
    return use.user[:-2], use.used[:-2]


def sibling_folders_of(use):
    """The two folders in which the paths part, if both go on into a folder."""
    user, used = Path(use.user).parent.parts, Path(use.used).parent.parts
    for depth, (one, other) in enumerate(zip(user, used), 1):
        if one != other:
            return user[:depth], used[:depth]
    return None


class Tree:
    """Files are named by their paths below src/. The layers are the folders in the table of docs/architecture.md."""

    def __init__(self, root, objects):
        self.root, self.src = root, root / "src"
        self.objects = {str(path): str(source.relative_to(self.src)) for source, path in objects
                        if source.is_relative_to(self.src)}
        self.layers = re.findall(r"^\| `src/([\w/]+/)`", (root / "docs/architecture.md").read_text(), re.M)
        self.texts = {str(path.relative_to(self.src)): path.read_text() for path in self.src.rglob("*.[ch]")}
        self.code = {name: COMMENT_OR_TEXT.sub(" ", text) for name, text in self.texts.items()}

    def layer_of(self, name):
        return max((layer for layer in self.layers if name.startswith(layer)), key=len, default=None)

    @functools.cached_property
    def includes(self):
        """A header that is named without its folder is one that the build makes or chooses."""
        return {Use(name, included, "includes the text") for name, text in self.texts.items()
                for included in INCLUDE.findall(text) if included in self.texts}

    @functools.cached_property
    def links(self):
        listing = subprocess.run(["nm", "--print-file-name", "--portability", "--extern-only", *self.objects],
                                 check=True, capture_output=True, text=True).stdout
        definers, needs = collections.defaultdict(set), set()
        for path, symbol, kind in re.findall(r"^(.*): (\S+) (\S)", listing, re.M):
            if kind in "Uvw":
                needs.add((self.objects[path], symbol))
            else:
                definers[symbol].add(self.objects[path])
        # A collector stands in for another project's library, which is the one that a sink links to.
        return {Use(name, definer, f"needs {symbol}") for name, symbol in needs for definer in definers[symbol]
                if symbol.startswith("jitscope_") or self.layer_of(name) == self.layer_of(definer)}

    @functools.cached_property
    def inline_calls(self):
        """These leave no symbol in an object file."""
        homes = collections.defaultdict(set)
        for name, code in self.code.items():
            for function in INLINE_FUNCTION.findall(code):
                homes[function].add(name)
        return {Use(name, home, f"calls {word}") for name, code in self.code.items()
                for word in homes.keys() & re.findall(r"\w+", code) if name not in homes[word]
                for home in homes[word]}

    @property
    def uses(self):
        return self.includes | self.links | self.inline_calls

    def files_in_no_layer(self):
        return sorted(name for name in self.texts if not self.layer_of(name))

    def empty_layers(self):
        return sorted(set(self.layers) - {self.layer_of(name) for name in self.texts})

    def uses_of_later_layers(self):
        rank = {name: self.layers.index(layer) for name in self.texts if (layer := self.layer_of(name))}
        return sorted(use for use in self.uses if rank.get(use.used, -1) > rank.get(use.user, len(self.layers)))

    def uses_between(self, *layers):
        return sorted(use for use in self.uses if {self.layer_of(use.user), self.layer_of(use.used)} == set(layers))

    def circles_of_files(self):
        return explained_circles(self.links | self.inline_calls, modules_of)

    def circles_of_folders(self):
        """Within a layer. A circle across layers is a use of a later one."""
        return explained_circles([use for use in self.uses if self.layer_of(use.user) == self.layer_of(use.used)],
                                 sibling_folders_of)

    def tags_defined_twice(self):
        public = {str(path.relative_to(self.root)): COMMENT_OR_TEXT.sub(" ", path.read_text())
                  for path in (self.root / "include").rglob("*.h")}
        places = collections.defaultdict(list)
        for name, code in sorted((self.code | public).items()):
            for tag in TAG.findall(code):
                places[tag].append(name)
        return {tag: names for tag, names in places.items() if len(names) > 1}
