"""Jobs that stand still, each until a file `finish` appears or its peer acts, or for ever."""

import fcntl
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time

LOCK = threading.Lock()
FORK = multiprocessing.get_context("fork")


def on_a_file_lock():
    with open("lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


def on_a_unix_socket():
    with socket.socket(socket.AF_UNIX) as server:
        server.connect("server")
        server.recv(1)


def on_a_server():
    socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).recv(1)


def on_its_reader():
    print("x" * 200_000)


def on_its_input():
    input()


def on_a_signal():
    woken = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: woken.set())
    woken.wait()


def on_a_thread():
    def poll():
        while not os.path.exists("finish"):
            time.sleep(0.5)

    thread = threading.Thread(target=poll)
    thread.start()
    thread.join()


def read_sample():
    with LOCK:
        pass


def heartbeat():
    while True:
        with open("heartbeat", "a") as file:
            file.write(".")
        time.sleep(0.5)


def deadlocks_beside_a_heartbeat():
    ours, theirs = FORK.Pipe()
    with LOCK:
        FORK.Process(target=lambda: theirs.send(read_sample()), daemon=True).start()
    threading.Thread(target=heartbeat, daemon=True).start()
    ours.recv()


def has_a_worker_that_waits_for_an_event():
    worker = FORK.Process(target=lambda: threading.Event().wait(), daemon=True)
    worker.start()
    worker.join()


def loses_a_worker():
    batches = FORK.Queue()
    FORK.Process(target=lambda: os.kill(os.getpid(), signal.SIGKILL)).start()
    batches.get()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("finished")
