"""A worker that is still starting when its parent is killed never notices, and stays."""

import multiprocessing
import os
import signal
import time

from torch.utils.data import DataLoader


def train(pids: "multiprocessing.SimpleQueue[int]") -> None:
    parent = os.getpid()

    def start_slowly() -> None:  # As on a busy machine.
        pids.put(os.getpid())
        while os.getppid() == parent:
            time.sleep(0.01)

    os.register_at_fork(after_in_child=start_slowly)
    list(DataLoader(range(64), num_workers=1))


if __name__ == "__main__":
    multiprocessing.set_start_method("fork")
    pids = multiprocessing.SimpleQueue()
    trainer = multiprocessing.Process(target=train, args=(pids,))
    trainer.start()
    worker = pids.get()
    trainer.kill()
    time.sleep(20)  # A worker looks for its parent every 5 s.
    try:
        with open(f"/proc/{worker}/stat") as stat:
            left = stat.read().rpartition(")")[2].split()[0] != "Z"
    except FileNotFoundError:
        left = False
    if left:
        os.kill(worker, signal.SIGKILL)
    assert not left, "the worker outlived its parent by 20 s"
