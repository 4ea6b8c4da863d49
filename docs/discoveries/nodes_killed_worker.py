"""When one of ParallelMapper's processes is killed, the caller waits for its result."""

import os
import signal

from torchdata import nodes


def read(index: int) -> int:
    if index == 5:
        os.kill(os.getpid(), signal.SIGKILL)  # As when memory runs out.
    return index


def give_up(*_: object) -> None:
    raise SystemExit("no item and no error after 30 s")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(30)
    list(nodes.ParallelMapper(nodes.IterableWrapper(range(16)), read, 2, method="process"))
