"""Frees each function before it makes the next, which then gets the same addresses. Each calls its own witness."""
import gc
import time


def spin():
    end = time.thread_time() + 0.002
    while time.thread_time() < end:
        for number in range(1000):
            number * number


def witness_0():
    spin()


def witness_1():
    spin()


for serial in range(100, 300):
    scope = {"witness": (witness_0, witness_1)[serial % 2]}
    exec(compile(f"def made_{serial}(): witness()\nmade_{serial}()", f"made_{serial}.py", "exec"), scope)
    scope.clear()
    gc.collect(0)
