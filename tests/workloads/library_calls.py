"""Four functions whose time lies in builtins, and one whose time does not. It prints the CPU time of each."""
import json
import re
import sys
import time
from collections import Counter

KEYS = [f"key {number * 7919 % 30011}" for number in range(30_000)]
ORDERS = [{"id": number, "name": name} for number, name in enumerate(KEYS[:8000])]
TEXT = " ".join(KEYS)


def lookups() -> int:
    return len(Counter(KEYS))


def codec() -> int:
    return len(json.dumps(ORDERS))  # LINE encodes


def matching() -> int:
    return len(re.sub(r"\d+7\b", "seven", TEXT))


def sorting() -> int:
    return len(sorted(KEYS))


def arithmetic() -> int:
    total = 0
    for i in range(100_000):
        total += i * i % 7
    return total


def main() -> None:
    seconds = dict.fromkeys((lookups, codec, matching, sorting, arithmetic), 0.0)
    last = time.thread_time()
    end = last + float(sys.argv[1])
    while last < end:
        for part in seconds:
            part()
            start, last = last, time.thread_time()
            seconds[part] += last - start
    for part, taken in seconds.items():
        print("TRUTH", part.__name__, taken)


if __name__ == "__main__":
    main()
