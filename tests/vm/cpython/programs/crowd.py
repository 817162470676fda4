"""Forks so many workers, which swap between two built-in functions every few microseconds and print their time."""
import os
import sys
import time


def adds():
    sum(range(300))


def compares():
    max(range(300))


for _ in range(int(sys.argv[1])):
    if os.fork() == 0:
        while time.process_time() < 0.15:
            for _ in range(100):
                adds()
                compares()
        os.write(1, f"{time.process_time()}\n".encode())
        os._exit(0)
for _ in range(int(sys.argv[1])):
    os.wait()
