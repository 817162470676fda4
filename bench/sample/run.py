"""`jitscope profdata merge --sample` beside llvm-profdata-22's, which has one thread for it.

The inputs are generated, with the proportions of AutoFDO profiles of Linux and of Android's C++ libraries: about 16
inlinees and 35 lines for each function, and a skewed spread of sizes. Each run of the program samples two thirds of
its functions and most of their lines. Times are user plus system CPU, the best of 3. Every row first checks that both
tools arrive at the same profile.
"""
import random
import sys
from pathlib import Path
from typing import Callable, Iterator, Sequence, Union

import measure

DATA = measure.CACHE / "sample"
OURS = measure.BUILD / "jitscope-profdata"
LLVM = "llvm-profdata-22"
FUNCTIONS, RUNS, CONTEXTS_PER_FUNCTION, DEEPEST = 12_000, 10, 8, 6
FACTOR = 3


def name(number: int) -> str:
    return f"_ZN7project6module{number % 97}5Class{number % 1009}6method{number}ERKNS_6StringEm"


def lines(shape: random.Random, run: random.Random, indent: str) -> Iterator[str]:
    """`shape` decides what the program is, and `run` what one run saw of it."""
    for line in range(int(shape.expovariate(1 / 2.8))):
        place = f"{line}.{shape.randrange(1, 9)}" if shape.random() < 0.2 else line
        targets = [name(shape.randrange(FUNCTIONS)) for _ in range(shape.choice([0] * 12 + [1, 1, 3]))]
        count = int(run.paretovariate(0.4)) % 10**9
        if run.random() < 0.9:
            yield f"{indent}{place}: {count}" + "".join(f" {target}:{count}" for target in targets)


def body(shape: random.Random, run: random.Random, depth: int) -> Iterator[str]:
    yield from lines(shape, run, " " * depth)
    for line in range(int(shape.expovariate(depth / 4)) if depth < DEEPEST else 0):
        yield f"{' ' * depth}{line}: {name(FUNCTIONS + shape.randrange(FUNCTIONS))}:{run.randrange(10**6)}"
        yield from body(shape, run, depth + 1)


def nested(function: int, run: random.Random) -> Iterator[str]:
    yield f"{name(function)}:{run.randrange(10**8)}:{run.randrange(10**4)}"
    yield from body(random.Random(function), run, 1)


def in_contexts(function: int, run: random.Random) -> Iterator[str]:
    shape = random.Random(function)
    for _ in range(CONTEXTS_PER_FUNCTION):
        callers = "".join(f"{name(shape.randrange(FUNCTIONS))}:{shape.randrange(20)} @ "
                          for _ in range(shape.randrange(DEEPEST)))
        yield f"[{callers}{name(function)}]:{run.randrange(10**8)}:{run.randrange(10**4)}"
        yield from lines(random.Random(function), run, " ")
        yield f" !CFGChecksum: {function + 2**48}"


def runs(entries: Callable[[int, random.Random], Iterator[str]]) -> list[Path]:
    """Returns the binary files. Each has its text beside it, as llvm-profdata writes it."""
    DATA.mkdir(parents=True, exist_ok=True)
    files = [DATA / f"{entries.__name__}{number}.afdo" for number in range(RUNS)]
    for number, file in enumerate(files):
        if not file.exists():
            run, text = random.Random(number), file.with_suffix(".txt")
            sampled = run.sample(range(FUNCTIONS), FUNCTIONS * 2 // 3)
            text.write_text("".join(f"{line}\n" for function in sampled for line in entries(function, run)))
            measure.run([LLVM, "merge", "--sample", text, "-o", file])
            measure.run([LLVM, "merge", "--sample", "--text", file, "-o", text])
    return files


def compare(case: str, arguments: Sequence[Union[str, Path]]) -> None:
    outputs = DATA / "ours", DATA / "peer"
    mine, peer = (measure.best_of(3, [tool, "merge", "--sample", "-j", 1, *arguments, "-o", output])
                  for tool, output in zip((str(OURS), LLVM), outputs))
    if len({measure.run([LLVM, "merge", "--sample", "--text", output]).stdout for output in outputs}) != 1:
        sys.exit(f"{case}: the two tools' profiles differ")
    ratio = peer.cpu / mine.cpu
    ours, theirs = (f"{usage.cpu:.2f} s, {usage.peak_mb:.0f} MB" for usage in (mine, peer))
    measure.row(case, ours, theirs, f"{ratio:.1f}x", f"{FACTOR}x, no more memory",
                ratio >= FACTOR and mine.peak_mb <= peer.peak_mb)


def main() -> None:
    plain, contexts = runs(nested), runs(in_contexts)
    measure.heading("Merging sample profiles, beside llvm-profdata-22")
    for kind, files in (("", plain), (", with contexts and probes", contexts)):
        compare(f"{RUNS} binary files{kind}", files)
        compare(f"{RUNS} text files{kind}", [file.with_suffix(".txt") for file in files])
        compare(f"One text file to a compressed one{kind}", ["--compress-all-sections", files[0].with_suffix(".txt")])
        compare(f"One binary file to text{kind}", ["--text", files[0]])


if __name__ == "__main__":
    main()
