"""usage: workload.py ROUNDS

Recursion through Python's trampolines and the interpreter's C frames, none of which keep frame pointers.
Prints its pid, the time that the work took, and the CPU time of the process.
"""
import os
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def main() -> None:
    start = time.perf_counter()
    for _ in range(int(sys.argv[1])):
        sorted(range(22), key=fibonacci)
    print(os.getpid(), time.perf_counter() - start, time.process_time())


main()
