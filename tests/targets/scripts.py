"""Training scripts for `watch`: `python scripts.py NAME`."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from multiprocessing import resource_tracker, shared_memory

KEPT = []
LOCK = threading.Lock()


def steps(count=70):
    for step in range(count):
        time.sleep(0.1)
        yield step


def echoes():
    print("out", input())
    print("err", file=sys.stderr)


def warms_up_and_rests():
    for step in steps():
        if step < 25:
            KEPT.append(b"x" * (4 << 20))
    time.sleep(17)
    threading.Event().wait(1)  # Seen neither asleep nor busy, just after a long idle spell.


def trains_for_ever():
    while True:
        with multiprocessing.Pool(2) as pool:
            pool.map(time.sleep, [0.1] * 4)


def keeps_batches():
    for _ in steps():
        KEPT.append(b"x" * (2 << 20))


def has_a_worker_that_grows():
    worker = multiprocessing.Process(target=keeps_batches)
    worker.start()
    worker.join()


def keeps_files():
    for _ in steps():
        KEPT.append(open(os.devnull))  # noqa: SIM115


def keeps_pools():
    for _ in range(16):
        KEPT.append(multiprocessing.Pool(1))
        time.sleep(0.45)


def read_sample():
    with LOCK:
        pass


def forks_with_a_lock():
    print("epoch 1")
    with LOCK:
        workers = [multiprocessing.Process(target=read_sample) for _ in range(2)]
        for worker in workers:
            worker.start()
    workers[0].join()


def ends_its_pool_early():
    with multiprocessing.Pool(1) as pool:
        batches = pool.imap(time.sleep, [1] * 4)
    next(batches)


def leaves_a_process():
    subprocess.Popen(
        [sys.executable, "-c", "import threading; threading.Event().wait()"], start_new_session=True
    )


def leaves_shared_memory():
    block = shared_memory.SharedMemory(create=True, size=4096)
    resource_tracker.unregister(block._name, "shared_memory")
    print(block.name)


def raises():
    raise ValueError("no such split")


def lacks_a_package():
    import no_such_package  # noqa: F401


if __name__ == "__main__":
    globals()[sys.argv[1]]()
