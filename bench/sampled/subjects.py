"""Lua and SQLite, with inputs to train on and others to measure with."""
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Mapping, Sequence

import measure
from llvm import programs

# valgrind reads no DWARF 5.
CLANG = ["clang-22", "-O2", "-w", "-gdwarf-4", "-gline-tables-only", "-fdebug-info-for-profiling",
         "-funique-internal-linkage-names"]
THIN_LTO = ["-flto=thin", "-fuse-ld=lld-22"]

Input = Callable[[Path, int], measure.Command]  # from a build's folder, and a size that is about 0.05 s of work


@dataclass
class Subject:
    name: str
    build: Callable[[Sequence[str], Path], None]
    inputs: Mapping[str, Input]
    trainings: Sequence[tuple[str, ...]]  # one for each recording; the other inputs are measured


def lua(name: str, link_flags: Sequence[str]) -> Subject:
    program = programs.lua()

    def build(flags: Sequence[str], folder: Path) -> None:
        # Lua seeds its hashes from the time, which moves the count of instructions by 1%.
        measure.run([*CLANG, *link_flags, *flags, *program.flags, "-Dluai_makeseed(L)=0", *program.sources, "-lm",
                     "-o", folder / "lua"])

    def script(name: str) -> Input:
        return lambda folder, size: [folder / "lua", measure.WORKLOADS / name, size]

    scripts = ["bench.lua", "other.lua", "classics.lua"]
    return Subject(name, build, {each: script(each) for each in scripts},
                   [tuple(other for other in scripts if other != each) for each in scripts])


def sqlite() -> Subject:
    program = programs.sqlite()
    library, speedtest = program.sources[:2]

    def build(flags: Sequence[str], folder: Path) -> None:
        measure.run([*CLANG, *flags, *program.flags, "-c", library, "-o", folder / "sqlite3.o"])
        for driver in speedtest, measure.WORKLOADS / "sqlite_script.c":
            measure.run([*CLANG, *flags, *program.flags, driver, folder / "sqlite3.o", "-lm",
                         "-o", folder / driver.stem])

    def testset(name: str, scale: int) -> Input:
        return lambda folder, size: [folder / "speedtest1", "--testset", name, "--size", scale * size, ":memory:"]

    return Subject("SQLite", build, {
        "speedtest1": testset("main", 2),
        "shop.sql": lambda folder, size: [folder / "sqlite_script", measure.WORKLOADS / "shop.sql", size],
        "speedtest1 cte": testset("cte", 5),
        "speedtest1 orm": testset("orm", 10),
    }, [("speedtest1",)] * 3)


SUBJECTS: dict[str, Callable[[], Subject]] = {
    "lua": lambda: lua("Lua", []),
    "lua-lto": lambda: lua("Lua with ThinLTO", THIN_LTO),
    "sqlite": sqlite,
}
