"""Four kinds of work, and three loops in one function. It prints the CPU time that each really took."""
import json
import sys
import time
from collections import defaultdict
from typing import DefaultDict

ORDERS = [{"id": number, "name": f"order {number}"} for number in range(4000)]
seconds: DefaultDict[str, float] = defaultdict(float)
last = 0.0


def charge(part: str) -> None:
    global last
    now = time.thread_time()
    seconds[part] += now - last
    last = now


def arithmetic(total: int) -> int:
    for i in range(100_000):
        total += i * i % 7
    return total


def step(total: int) -> int:
    return total + 1


def closures(total: int) -> int:
    for _ in range(80_000):
        total = step(total)
    return total


def codec() -> int:
    return len(json.loads(json.dumps(ORDERS)))


def loops() -> int:
    total = sum(i * 31 % 7 for i in range(100_000))  # LINE first
    charge("first")
    total += len([i * 37 % 9 for i in range(60_000)])  # LINE second
    charge("second")
    total += len(sorted(range(40_000), key=str))  # LINE third
    charge("third")
    return total


def main() -> None:
    charge("start")
    end = last + float(sys.argv[1])
    while last < end:
        arithmetic(0)
        charge("arithmetic")
        closures(0)
        charge("closures")
        codec()
        charge("codec")
        loops()
    for part, taken in seconds.items():
        print("TRUTH", part, taken)


if __name__ == "__main__":
    main()
