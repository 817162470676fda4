"""Works on a thread that is older than any attach, until its input ends."""
import sys
import threading


def serve():
    print("ready", flush=True)
    while True:
        for number in range(5000):
            number * number


threading.Thread(target=serve, daemon=True).start()
sys.stdin.read()
