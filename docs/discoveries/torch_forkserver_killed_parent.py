"""Under forkserver, workers outlive a killed parent: the process that they watch is the server."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time

from torch.utils.data import DataLoader

if __name__ == "__main__" and sys.argv[1:] == ["train"]:
    batches = iter(DataLoader(range(1000), num_workers=2, multiprocessing_context="forkserver"))
    next(batches), next(batches)  # Both workers have started.
    print(*(worker.pid for worker in multiprocessing.active_children()), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
elif __name__ == "__main__":
    with subprocess.Popen([sys.executable, __file__, "train"], stdout=subprocess.PIPE) as trainer:
        workers = [int(pid) for pid in trainer.stdout.readline().split()]
    time.sleep(20)
    left = [pid for pid in workers if os.path.exists(f"/proc/{pid}/cwd")]
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert not left, f"{len(left)} of {len(workers)} workers outlived their parent by 20 s"
