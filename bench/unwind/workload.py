"""usage: workload.py ROUNDS

Python recursion under the interpreter's C frames, none of which keep frame pointers. Prints its CPU time.
"""
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


for _ in range(int(sys.argv[1])):
    sorted(range(22), key=fibonacci)
print(time.process_time())
