"""A loader that reports a death twice, as torch can: by a broken connection, then on SIGCHLD."""

import multiprocessing
import os
import signal

from loadercheck.fixtures.sync import Flag, await_quiet


def work(dataset, size, pipe):
    kill = os.kill

    def die_late(pid, number):
        pipe.close()
        await_quiet([os.getppid()])
        kill(pid, number)

    os.kill = die_late
    for start in range(0, len(dataset), size):
        pipe.send([dataset[index] for index in range(start, start + size)])


def reports_twice(dataset, batch_size, num_workers):
    ours, theirs = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.Process(target=work, args=(dataset, batch_size, theirs))
    worker.start()
    theirs.close()

    def on_sigchld(number, frame):
        if worker.exitcode:
            raise RuntimeError("the worker was killed")

    def starved_until_the_death(flag):
        if worker.is_alive():
            os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)
        return flag.path.exists()

    signal.signal(signal.SIGCHLD, on_sigchld)
    try:
        for _ in range(0, len(dataset), batch_size):
            yield ours.recv()
    except EOFError:
        Flag.is_set = starved_until_the_death
        raise
    worker.join()
