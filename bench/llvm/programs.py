"""Real programs from Debian's source packages, built as IR and by clang.

Each takes a number of identical rounds as its last argument. It prints a line when it starts, and one after each round.
"""
import hashlib
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import measure

SOURCES = measure.DEPS / "sources"
CACHE = measure.CACHE / "llvm"
AS_IR = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"]
TRAINING_ROUNDS = 10


@dataclass
class Program:
    name: str
    sources: Sequence[Path]
    flags: Sequence[str]
    arguments: Sequence[Path] = ()
    package_flags: Sequence[str] = ()  # not for our own sources


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    """`make` writes its file in a folder of its own, so that a build that is interrupted leaves nothing behind."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            make(Path(folder, path.name))
            Path(folder, path.name).rename(path)
    return path


def package(name: str) -> Path:
    if not (SOURCES / name).is_dir():
        sys.exit(f"{SOURCES / name} is missing; run `tools/deps bench`")
    return SOURCES / name


def lua() -> Program:
    sources = sorted(path for path in (package("lua5.4") / "src").glob("*.c") if path.name != "luac.c")
    # Debian's build writes this header. It only names a folder of C modules, and the workload loads none.
    multiarch = cached(CACHE / "lua-include/lua5.4-deb-multiarch.h",
                       lambda header: header.write_text('#define DEB_HOST_MULTIARCH "none"\n'))
    return Program("lua", sources, [f"-I{multiarch.parent}", "-DLUA_USE_LINUX", "-DLUA_COMPAT_5_3"],
                   [measure.WORKLOADS / "bench.lua"])


def sqlite() -> Program:
    root = package("sqlite3")

    def amalgamate(folder: Path) -> None:
        folder.mkdir()
        measure.run([root / "configure"], cwd=folder)
        measure.run(["make", "sqlite3.c"], cwd=folder)

    made = cached(CACHE / "sqlite-amalgamation", amalgamate)
    return Program("sqlite", [made / "sqlite3.c", root / "test/speedtest1.c", measure.WORKLOADS / "sqlite_rounds.c"],
                   [f"-I{made}", "-DSQLITE_ENABLE_RTREE"], package_flags=["-Dmain=speedtest1_main"])


def jsonnet() -> Program:
    root = package("jsonnet")
    yaml = root / "third_party/rapidyaml/rapidyaml"
    library = cached(CACHE / "jsonnet-include/std.jsonnet.h", lambda header: header.write_text(
        ",".join(map(str, (root / "stdlib/std.jsonnet").read_bytes() + b"\0"))))
    core = ["desugarer", "formatter", "lexer", "libjsonnet", "parser", "pass", "static_analysis", "string_utils", "vm"]
    sources = [*(root / f"core/{name}.cpp" for name in core), root / "third_party/md5/md5.cpp",
               *sorted(yaml.glob("src/c4/yml/*.cpp")), *sorted(yaml.glob("ext/c4core/src/c4/*.cpp")),
               measure.WORKLOADS / "jsonnet_rounds.c"]
    folders = [library.parent, root / "include", root / "third_party/md5", root / "third_party/json", yaml / "src",
               yaml / "ext/c4core/src"]
    return Program("jsonnet", sources, [f"-I{folder}" for folder in folders], [measure.WORKLOADS / "bench.jsonnet"],
                   package_flags=["-std=c++11"])


class Builds:
    """A program as one release of clang builds it. Each build is made when it is first asked for."""

    def __init__(self, program: Program, release: str) -> None:
        self.program, self.release = program, release
        inputs = b"".join(path.read_bytes() for path in [*program.sources, *program.arguments])
        digest = hashlib.sha256(repr(program).encode() + inputs).hexdigest()[:12]
        self.folder = CACHE / f"{program.name}-{release}-{digest}"

    def compile(self, flags: Sequence[str], folder: Path) -> list[Path]:
        objects = [folder / f"{number}.o" for number in range(len(self.program.sources))]
        for source, output in zip(self.program.sources, objects):
            package_flags = [] if source.parent == measure.WORKLOADS else self.program.package_flags
            measure.run([f"clang-{self.release}", "-O2", "-w", "-c", *flags, *self.program.flags, *package_flags,
                         source, "-o", output])
        return objects

    def link(self, flag: str, output: Path) -> None:
        measure.run([f"clang++-{self.release}", flag, *self.compile([flag], output.parent), "-Wl,--as-needed",
                     "-o", output])

    def bitcode(self) -> Path:
        return cached(self.folder / f"{self.program.name}.bc", lambda output: measure.run(
            [f"llvm-link-{self.release}", *self.compile(AS_IR, output.parent), "-o", output]))

    def counting(self, profile: Path) -> measure.Command:
        """The command for the instrumented build."""
        built = cached(self.folder / "counting", lambda output: self.link("-fprofile-generate", output))
        return ["env", f"LLVM_PROFILE_FILE={profile}", built]

    def guided(self) -> Path:
        def train_and_link(output: Path) -> None:
            raw, indexed = output.with_suffix(".profraw"), output.with_suffix(".profdata")
            measure.run([*self.counting(raw), *self.program.arguments, TRAINING_ROUNDS])
            measure.run([f"llvm-profdata-{self.release}", "merge", raw, "-o", indexed])
            self.link(f"-fprofile-use={indexed}", output)

        return cached(self.folder / "guided", train_and_link)
