"""Tiering on our own small programs (small.py), real ones (real.py) and many modules. Name some to run only those."""
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it also runs outside `make bench`

import measure  # noqa: E402
from llvm import modules, real, small  # noqa: E402


def main() -> None:
    comparisons = {**dict.fromkeys(small.SPEEDUPS, small.compare), **dict.fromkeys(real.CASES, real.compare),
                   "modules": modules.compare}
    names = sys.argv[1:] or list(comparisons)
    if not set(names) <= set(comparisons):
        sys.exit(f"usage: {sys.argv[0]} [{' | '.join(comparisons)}]...")
    [release] = re.findall(r"with LLVM (\d+)", measure.run([measure.JITSCOPE, "jit", "--help"]).stdout)
    measure.heading(f"Profile-guided optimisation in a JIT (LLVM {release})")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            comparisons[name](name, release, Path(folder))


if __name__ == "__main__":
    main()
