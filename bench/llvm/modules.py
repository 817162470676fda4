"""A session of 1,000 small modules, each of them hot, beside the same modules at -O2 in the same engine."""
from pathlib import Path

import measure

COUNT = 1000
MOST_KB = 100
MOST_IDLE_MS = 0.1


def run(mode: str) -> list[float]:
    return [float(word) for word in measure.run([measure.PROGRAMS / "many_modules", mode, COUNT]).stdout.split()]


def compare(name: str, release: str, folder: Path) -> None:
    kb, idle, across, within = run("tiered")
    plain_kb, plain_idle, plain_across, _ = run("plain")
    measure.row(f"{COUNT} modules, memory for each", f"{kb:.0f} KB", f"plain -O2: {plain_kb:.0f} KB",
                f"{kb / plain_kb:.1f}x plain's", f"under {MOST_KB} KB", kb < MOST_KB)
    measure.row(f"{COUNT} modules, CPU time of an idle second", f"{idle:.3f} ms", f"plain -O2: {plain_idle:.3f} ms",
                f"{idle / 10:.4f}% of a core", f"under {MOST_IDLE_MS} ms", idle < MOST_IDLE_MS)
    measure.row("A loop that calls another module", f"{across:.2f} ns a trip",
                f"within one: {within:.2f} ns; plain -O2: {plain_across:.2f} ns", f"{across / within:.2f}x the time",
                "faster than plain", across < plain_across)
