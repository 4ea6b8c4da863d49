"""Chunks that were prefetched for epochs that ended early fill the cache, and the next one hangs."""

import os
import signal
import tempfile
import time
from unittest.mock import patch

from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import Cache

ONE_WRITER = {
    "DATA_OPTIMIZER_GLOBAL_RANK": "0",
    "DATA_OPTIMIZER_NUM_WORKERS": "1",
    "DATA_OPTIMIZER_NUM_NODES": "1",
}


def give_up(*_):
    raise TimeoutError("no batch for 20 s")


with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as cache:
    with patch.dict(os.environ, ONE_WRITER):
        chunks = Cache(data, chunk_size=4)
        for index in range(160):  # 40 chunks of 1 MiB.
            chunks[index] = (index, bytes(1 << 18))
        chunks.done()
        chunks.merge()
    dataset = StreamingDataset(f"local:{data}", cache, shuffle=True, max_cache_size=10 << 20)
    loader = StreamingDataLoader(dataset, batch_size=4, num_workers=2)
    signal.signal(signal.SIGALRM, give_up)
    for epoch in range(20):
        signal.alarm(20)
        for _ in loader:
            time.sleep(0.3)  # A training step, during which the next chunks arrive.
            break
        print(f"epoch {epoch} gave a batch", flush=True)
