"""Real programs, each with many short jobs from its own test suite, and their builds."""
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import measure
from llvm import programs

CACHE = measure.CACHE / "order"
TRACING = ["-fprofile-generate", "-mllvm", "-pgo-temporal-instrumentation"]
JOBS, STATEMENT_BLOCKS = 100, 12


@dataclass
class Subject:
    program: programs.Program
    jobs: Sequence[measure.Command]  # the arguments of each

    @property
    def folder(self) -> Path:
        return CACHE / self.program.name

    def objects(self, name: str, flags: Sequence[str]) -> list[Path]:
        def compile_into(folder: Path) -> None:
            folder.mkdir()
            programs.Builds(self.program, "22").compile(["-ffunction-sections", *flags], folder)

        return sorted(programs.cached(self.folder / name, compile_into).glob("*.o"))

    def link(self, objects: Sequence[Path], flags: Sequence[str], output: Path) -> None:
        measure.run(["clang++-22", "--ld-path=ld.lld-22", "-Wl,--as-needed", *flags, *objects, "-o", output])

    def ordered(self, order_file: Path, output: Path) -> Path:
        """The plain build. An empty file leaves it in the linker's own order."""
        self.link(self.objects("plain", []),
                  [f"-Wl,--symbol-ordering-file={order_file}", "-Wl,--no-warn-symbol-ordering"], output)
        return output

    def raw_profiles(self) -> list[Path]:
        """One for each job."""
        def trace_into(folder: Path) -> None:
            folder.mkdir()
            traced = folder.parent / "traced"
            self.link(self.objects("tracing", TRACING), TRACING[:1], traced)
            for number, job in enumerate(self.jobs):
                measure.run([traced, *job], cwd=folder.parent, check=False,
                            env={"LLVM_PROFILE_FILE": f"{folder}/{number}.profraw"})

        folder = programs.cached(self.folder / "runs", trace_into)
        return [folder / f"{number}.profraw" for number in range(len(self.jobs))]


def some_of(paths: Sequence[Path]) -> list[Path]:
    return random.Random(1).sample(sorted(paths), JOBS)


def sqlite() -> Subject:
    """Its shell, on the first blocks of SQL in each of its test files."""
    def extract(folder: Path) -> None:
        folder.mkdir()
        for test in (programs.package("sqlite3") / "test").glob("*.test"):
            blocks = re.findall(r"execsql[^{\n]*\{([^{}$]*)\}", test.read_text(errors="replace"))[:STATEMENT_BLOCKS]
            text = ";\n".join(blocks) + ";\n"
            # Without the test's own hooks, a recursive query may never end.
            if len(blocks) == STATEMENT_BLOCKS and not re.search(r"\bWITH\b", text, re.I):
                (folder / f"{test.stem}.sql").write_text(text)

    library = programs.sqlite()
    made = library.sources[0].parent
    if not (made / "shell.c").exists():
        measure.run(["make", "shell.c"], cwd=made)
    scripts = some_of(list(programs.cached(CACHE / "sql", extract).iterdir()))
    return Subject(programs.Program("sqlite", [made / "sqlite3.c", made / "shell.c"], library.flags),
                   [["-safe", "-init", script, ":memory:", ".quit"] for script in scripts])


def jsonnet() -> Subject:
    """Its command, on the files of its test suite."""
    library, root = programs.jsonnet(), programs.package("jsonnet")
    sources = [*(source for source in library.sources if source.parent != measure.WORKLOADS),
               root / "cmd/jsonnet.cpp", root / "cmd/utils.cpp"]
    return Subject(programs.Program("jsonnet", sources, library.flags, package_flags=library.package_flags),
                   [[file] for file in some_of(list((root / "test_suite").glob("*.jsonnet")))])
