"""Prints the CPU time that each of its functions took, as JSON."""
import json
import random
import sys
import time


def arithmetic():
    total = 0
    for number in range(9000):
        total += number * number % 7
    return total


def tiny(number):
    return number + 1


def calls():
    total = 0
    for _ in range(7000):
        total = tiny(total)


def lines():
    start = time.thread_time()
    sum(range(10000))  # first
    middle = time.thread_time()
    sum(range(30000))  # second
    seconds["first"] += middle - start
    seconds["second"] += time.thread_time() - middle


seconds = dict.fromkeys(("arithmetic", "calls", "lines", "first", "second"), 0.0)
while time.thread_time() < float(sys.argv[1]):
    # A fixed order could fall into step with the sampler's clocks.
    for function in random.sample((arithmetic, calls, lines), 3):
        before = time.thread_time()
        function()
        seconds[function.__name__] += time.thread_time() - before
print(json.dumps(seconds))
