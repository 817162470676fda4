"""Runs one of the other programs in a second interpreter."""
import sys
from concurrent import interpreters


def host():
    interpreters.create().exec(f"import runpy, sys; sys.argv = {sys.argv[1:]}; runpy.run_path(sys.argv[0])")


host()
