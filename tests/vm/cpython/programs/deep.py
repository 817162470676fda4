"""Works at the bottom of a recursion: of so many plain calls, below so many calls through C."""
import sys
import time


def bottom():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        for number in range(5000):
            number * number


def plain(depth):
    return plain(depth - 1) if depth > 1 else bottom()


def through_c(depth):
    return next(map(through_c, [depth - 1])) if depth > 1 else plain(int(sys.argv[1]))


sys.setrecursionlimit(10**6)
through_c(int(sys.argv[2]))
print("returned")
