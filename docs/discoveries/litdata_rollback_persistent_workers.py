"""A state that is loaded into a used loader does not reach its persistent workers."""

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
    options = {"batch_size": 4, "num_workers": 2, "persistent_workers": True}
    loader = StreamingDataLoader(StreamingDataset(data), **options)
    batches = iter(loader)
    seen = [int(sample) for batch in islice(batches, 2) for sample in batch]
    state = loader.state_dict()
    next(batches)  # The step that is to be undone.
    del batches
    loader.load_state_dict(state)
    seen += [int(sample) for batch in loader for sample in batch]
assert sorted(seen) == list(range(48)), f"got {len(seen)} samples for 48: {seen}"
