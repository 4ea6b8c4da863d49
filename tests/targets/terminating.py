"""A pool is terminated just as a worker sends a batch, and before its task thread has ended."""

import gc
import multiprocessing.queues
import os
import threading
from multiprocessing.process import BaseProcess

import numpy as np

from loadercheck.fixtures.checks import take
from loadercheck.fixtures.sync import Flag


class SecondLate:
    def __init__(self):
        self.reading, self.terminating = Flag(), Flag()

    def __len__(self):
        return 2

    def __getitem__(self, index):
        if index:
            self.reading.set()
            self.terminating.wait()
        return np.zeros(4, np.float32)


def while_a_worker_sends(backend):
    dataset, sending, killed, parent = SecondLate(), Flag(), threading.Event(), os.getpid()
    put, terminate = multiprocessing.queues.SimpleQueue.put, BaseProcess.terminate

    def put_late(queue, item):
        if os.getpid() != parent and dataset.terminating.is_set():
            queue._wlock.acquire()  # Killed halfway through sending.
            sending.set()
            Flag().wait()
        if item is None and "_handle_tasks" in threading.current_thread().name:
            killed.wait()
        put(queue, item)

    def terminate_a_sender(worker):
        dataset.terminating.set()
        sending.wait(1)  # Never, if the parent has the lock.
        terminate(worker)
        killed.set()

    multiprocessing.queues.SimpleQueue.put, BaseProcess.terminate = put_late, terminate_a_sender
    batches = iter(backend.loader(dataset, batch_size=1))
    take(batches)
    dataset.reading.wait()
    del batches
    gc.collect()
