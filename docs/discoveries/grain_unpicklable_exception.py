"""Under mp_prefetch, an exception that cannot be pickled leaves the caller waiting."""

import multiprocessing
import os
import signal

import grain


def read(index: int) -> int:
    class NativeError(Exception):
        pass

    if index == 5:
        raise NativeError("bad record")
    return index


def give_up(*_: object) -> None:
    print("no element and no error after 30 s", flush=True)
    for worker in multiprocessing.active_children():
        worker.kill()
    os._exit(1)  # An ordinary exit hangs too.


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(30)
    dataset = grain.MapDataset.range(16).map(read).to_iter_dataset()
    list(dataset.mp_prefetch(grain.MultiprocessingOptions(num_workers=2)))
