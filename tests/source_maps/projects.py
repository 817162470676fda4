"""A TypeScript project in the test's folder, the tools that build it, and the truth from its comments."""
import os
import re
import shutil
from pathlib import Path

import harness

PROGRAMS = Path(__file__).resolve().parent / "programs"
MODULES = harness.DEPS / "npm/node_modules"
TOOLS = MODULES / ".bin"
OLDEST, NODE_24, NEWEST = (harness.DEPS / f"node-{release}/bin/node" for release in (18, 24, 26))
# JITSCOPE_NODES replaces these with other programs, separated by colons.
NODES = os.environ.get("JITSCOPE_NODES", f"{OLDEST}:{shutil.which('node')}:{NODE_24}:{NEWEST}").split(":")
MILLISECONDS = 40


def marks(path, word):
    """Pairs of a name and the number of a line that ends with a comment such as "// defines NAME"."""
    lines = enumerate(path.read_text().split("\n"), 1)
    return {(match[1], number) for number, line in lines if (match := re.search(f"// {word} (.+)", line))}


class ProjectTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.dir = self.dir.resolve()
        self.src = shutil.copytree(harness.WORKLOADS / "typescript", self.dir / "src")
        shutil.copy(PROGRAMS / "names.ts", self.src)
        self.lib = self.src / "lib.ts"
        self.definitions, self.hot_lines = marks(self.lib, "defines"), marks(self.lib, "hot in")
        # Reading those certificates would take as long as the programs, and tsx keeps its cache in TMPDIR.
        self.env = {"NODE_EXTRA_CA_CERTS": "", "TMPDIR": self.dir}

    def esbuild(self, *flags, entry="main"):
        self.call(TOOLS / "esbuild", f"src/{entry}.ts", "--bundle", "--minify", "--sourcemap", "--charset=utf8",
                  "--outdir=dist", *flags, env=self.env)
        return self.dir / f"dist/{entry}.js"

    def tsc(self, *flags):
        self.call(TOOLS / "tsc", "src/main.ts", "src/names.ts", "--noCheck", "--lib", "es5", "--target", "es2022",
                  "--module", "commonjs", "--outDir", "dist", *flags, env=self.env)

    def profile(self, *command, milliseconds=MILLISECONDS, **options):
        return self.record(*command, milliseconds, env=self.env, **options)

    def rows_in(self, file, *flags):
        return [row for row in self.report(*flags)["rows"] if row["file"] == str(file)]

    def map_notes(self):
        return [note for note in self.report()["notes"] if "source map" in note or "as built" in note]

    def assert_mapped(self, file=None):
        """Each function of lib.ts has its name and its definition, and most of its time on the line that says so."""
        file = file or self.lib
        functions, lines = self.rows_in(file), self.rows_in(file, "--by", "line")
        self.assertEqual(sorted((row["name"], row["line"]) for row in functions if row["name"] != "(anonymous)"),
                         sorted(self.definitions))
        for name, line in self.hot_lines:
            totals = {row["line"]: row["total"] for row in lines if row["name"] == name and row["line"]}
            self.assertEqual(max(totals, key=totals.get, default=None), line, name)
        if file == self.lib:
            self.assertEqual([note for note in self.map_notes() if str(self.dir) in note], [])

    def assert_named(self):
        """Only the script's own code, and what V8 makes of a class's fields, is in names.ts without a comment."""
        file = self.src / "names.ts"
        found = [(row["name"], row["line"]) for row in self.rows_in(file) if row["line"] > 1 and row["name"][0] != "<"]
        self.assertEqual(sorted(found), sorted(marks(file, "defines")))

    def annotation(self, name):
        return self.call(harness.JITSCOPE, "annotate", name).stdout
