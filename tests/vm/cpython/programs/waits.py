"""usage: waits.py SECONDS THREADS BUSY_THREADS

Has that many threads for each way to wait, and busy ones that wait for the GIL. The line that waits ends in the name
of its function.
"""
import os
import queue
import socket
import sys
import threading
import time

taken = threading.Lock()
quiet, other_end = socket.socketpair()


def in_sleep():
    time.sleep(1000)  # in_sleep


def in_acquire():
    taken.acquire()  # in_acquire


def in_get():
    queue.Queue().get()  # in_get


def in_receive():
    quiet.recv(1)  # in_receive


def for_the_gil():
    while start:  # for_the_gil
        pass  # for_the_gil


def drive(way):
    start.wait()
    way()


taken.acquire()
start = threading.Event()
for way in [in_sleep, in_acquire, in_get, in_receive] * int(sys.argv[2]) + [for_the_gil] * int(sys.argv[3]):
    threading.Thread(target=drive, args=[way]).start()
start.set()
time.sleep(float(sys.argv[1]))
os._exit(0)
