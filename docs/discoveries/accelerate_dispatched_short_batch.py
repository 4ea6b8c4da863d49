"""A dispatched stream loses a sample where a worker's short batch is not in the last step.

torchrun --standalone --nproc-per-node 2 accelerate_dispatched_short_batch.py
"""

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class Stream(IterableDataset):
    def __iter__(self):
        worker = get_worker_info()
        return iter(torch.arange(9)[worker.id :: worker.num_workers])  # 3, 2, 2 and 2 samples.


if __name__ == "__main__":
    loader = Accelerator(cpu=True).prepare(DataLoader(Stream(), batch_size=4, num_workers=4))
    seen = gather_object([sample for batch in loader for sample in batch.tolist()])
    assert set(seen) == set(range(9)), f"no rank got {set(range(9)) - set(seen)}"
