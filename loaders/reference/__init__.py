"""A data loader, a RecordIO reader and graph batches, on NumPy and the standard library alone."""

from .collate import default_collate
from .fetch import worker_info
from .graphs import Graph, batch_graphs
from .loader import Loader
from .mix import Mix
from .recordio import RecordIODataset, RecordIOWriter, pack_image, unpack_image

__all__ = [
    "Graph",
    "Loader",
    "Mix",
    "RecordIODataset",
    "RecordIOWriter",
    "batch_graphs",
    "default_collate",
    "pack_image",
    "unpack_image",
    "worker_info",
]
