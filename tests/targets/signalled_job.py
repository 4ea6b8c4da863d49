"""A job that writes down all that `watch` could disturb. `python signalled_job.py NAME`."""

import multiprocessing
import os
import signal
import sys
import time

HANDLED = ("INT", "TERM", "HUP", "USR1", "USR2", "QUIT", "WINCH")


def log_signals(name):
    def log(number, frame):
        with open(name, "a") as file:
            print(signal.Signals(number).name, file=file)

    for signal_name in HANDLED:
        signal.signal(signal.Signals[f"SIG{signal_name}"], log)


def wait_for_file(name):
    while not os.path.exists(name):
        time.sleep(0.02)


def worker(ready):
    log_signals("worker.log")
    ready.set()
    wait_for_file("finish")


def has_a_worker():
    context = multiprocessing.get_context("fork")
    ready = context.Event()
    process = context.Process(target=worker, args=(ready,))
    process.start()
    ready.wait()
    log_signals("main.log")
    print("ready", flush=True)
    process.join()
    print("worker's status:", process.exitcode)


def describes_itself():
    with open("/proc/self/status") as status:
        print([line for line in status if line.startswith(("SigBlk", "SigIgn", "SigCgt"))])
    print(sorted(os.listdir("/proc/self/fd")), sys.path, sys.stdout.line_buffering)
    print([name for name in ("json", "random", "typing", "loadercheck") if name in sys.modules])


def asks_the_terminal():
    with open("/dev/tty") as terminal:
        print("ready", flush=True)
        print("got", terminal.readline().strip(), flush=True)
    has_a_worker()


def closes_its_output():
    os.close(1)
    wait_for_file("finish")
    os._exit(0)


def save_slowly(*_):
    for part in range(40):
        with open("checkpoint", "a") as file:
            file.write(f"{part}\n")
        time.sleep(0.1)
    sys.exit()


def saves_slowly():
    signal.signal(signal.SIGTERM, save_slowly)
    while True:
        print("step", flush=True)
        time.sleep(0.1)


def ignores_the_request():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while True:
        print("step", flush=True)
        time.sleep(0.1)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
