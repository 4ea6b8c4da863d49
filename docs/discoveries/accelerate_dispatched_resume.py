"""With dispatch_batches and workers, a restored loader skips a batch.

torchrun --standalone --nproc-per-node 2 accelerate_dispatched_resume.py
"""

from itertools import islice

import torch
from accelerate import Accelerator, DataLoaderConfiguration
from torch.utils.data import DataLoader

if __name__ == "__main__":
    settings = DataLoaderConfiguration(dispatch_batches=True, use_stateful_dataloader=True)
    accelerator = Accelerator(cpu=True, dataloader_config=settings)
    first, second = (
        accelerator.prepare(DataLoader(torch.arange(24), batch_size=2, num_workers=2))
        for _ in range(2)
    )
    steps = [accelerator.gather(batch) for batch in islice(first, 2)]
    second.load_state_dict(first.state_dict())
    steps += [accelerator.gather(batch) for batch in second]
    lost = set(range(24)) - set(torch.cat(steps).tolist())
    assert not lost, f"lost {sorted(lost)}"
