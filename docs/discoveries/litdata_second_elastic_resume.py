"""After a restore with fewer workers, the next restore repeats samples."""

import os
import tempfile
from itertools import islice
from unittest.mock import patch

from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import Cache

ONE_WRITER = {
    "DATA_OPTIMIZER_GLOBAL_RANK": "0",
    "DATA_OPTIMIZER_NUM_WORKERS": "1",
    "DATA_OPTIMIZER_NUM_NODES": "1",
}

with tempfile.TemporaryDirectory() as data:
    with patch.dict(os.environ, ONE_WRITER):
        chunks = Cache(data, chunk_size=24)
        for index in range(48):
            chunks[index] = index
        chunks.done()
        chunks.merge()
    seen, state = [], None
    for workers, batches in ((2, 3), (1, 1), (1, None)):
        loader = StreamingDataLoader(StreamingDataset(data), batch_size=4, num_workers=workers)
        if state:
            loader.load_state_dict(state)
        seen += [int(sample) for batch in islice(loader, batches) for sample in batch]
        state = loader.state_dict()
assert sorted(seen) == list(range(48)), f"got {len(seen)} samples for 48: {seen}"
