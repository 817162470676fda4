"""A numba function that runs for a third of a second."""
import time

import numba


@numba.njit
def stir(rounds):
    x = 1
    for i in range(rounds):
        x = (x * x + i) * (x | 1)  # SHARE 100
    return x


stir(1)
start = time.process_time()
while time.process_time() < start + 0.3:
    stir(10_000_000)
print("bounds checks:", bool(numba.config.DEBUGINFO_DEFAULT))
