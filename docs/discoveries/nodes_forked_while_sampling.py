"""ParallelMapper starts its reading thread and then forks. With a shuffle, a worker can deadlock.

We infer that the thread is inside torch, and holds a lock that the worker needs to send a tensor.
It takes a new process each time, and many tries.
"""

import os
import signal

import torch
from torchdata import nodes


def one_epoch():
    sampler = nodes.SamplerWrapper(torch.utils.data.RandomSampler(range(24)))
    mapped = nodes.ParallelMapper(
        nodes.Batcher(sampler, 4), torch.tensor, 2, method="process", multiprocessing_context="fork"
    )
    return list(nodes.Loader(mapped))


if __name__ == "__main__":
    for attempt in range(1, 501):
        if not (pid := os.fork()):
            os.setpgid(0, 0)
            signal.alarm(20)
            one_epoch()
            os._exit(0)
        ending = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        assert ending.si_status != signal.SIGALRM, f"attempt {attempt} hung for 20 s"
