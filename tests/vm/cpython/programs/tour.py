"""Spends a while in each kind of frame."""
import os
import threading
import time
import zlib


def spin():
    end = time.thread_time() + 0.05
    while time.thread_time() < end:
        for number in range(5000):
            number * number


def generator():
    yield spin()


async def inner_coroutine():
    spin()


async def outer_coroutine():
    await inner_coroutine()


class Shape:
    def __init__(self, is_slow):
        if is_slow:
            spin()


def construct():
    for number in range(100):
        Shape(number == 99)


def sort_key(_):
    spin()


def größe_関数():
    spin()


def without_the_gil():
    data, end = os.urandom(200000), time.thread_time() + 0.05
    while time.thread_time() < end:
        zlib.compress(data)


def in_thread():
    spin()


def in_child():
    spin()


def main():
    list(generator())
    next(outer_coroutine().__await__(), None)
    construct()
    sorted([0], key=sort_key)
    größe_関数()
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()
    threads = [threading.Thread(target=target) for target in (without_the_gil, in_thread)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


main()
