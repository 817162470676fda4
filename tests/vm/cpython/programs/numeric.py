"""Spends its time in numpy, OpenBLAS and numba."""
import time

import numba
import numpy


@numba.njit("f8(i8)", nogil=True)
def kernel(count):
    total = 0.0
    for number in range(count):
        total = total * 0.5 + number
    return total


def sorts():
    numpy.sort(matrix, axis=None)


def multiplies():
    matrix @ matrix


def compiled():
    kernel(1000000)


matrix = numpy.random.default_rng(0).random((400, 400))
for function in sorts, multiplies, compiled:
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        function()
