"""PyTorch Geometric's `DataLoader`, with each sample as a graph of one node, and its `Batch`."""

from __future__ import annotations

from operator import attrgetter
from typing import Any, Iterable, Iterator, Sequence

import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader

from loadercheck import Backend, Unsupported
from loadercheck.backend import require_arguments
from loadercheck.fixtures.checks import as_array
from loadercheck.fixtures.datasets import Array

from .. import torch as plain


class Graphs:
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        return Data(x=torch.as_tensor(self.dataset[index])[None])


class Features:
    """A loader whose batches of graphs are reduced to their nodes' features."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __iter__(self) -> Iterator[Any]:
        # Unlike a generator, map() starts the epoch at once, survives errors and holds no loader.
        return map(attrgetter("x"), self.loader)

    def __len__(self) -> int:
        return len(self.loader)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)


class Adapter(plain.Adapter):
    loader_class = DataLoader
    # It has nothing of its own for streams, and torch's are tested as torch's.
    make_stream = Backend.make_stream

    def loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        if "collate_fn" in options:
            raise Unsupported("it puts its own collate_fn in place of ours", lacks="collate_fn")
        # Its signature takes any keyword, and hands it to torch's.
        require_arguments(
            plain.Adapter.loader_class, options.keys() - {"seed", "rank", "world_size"}
        )
        return Features(super().loader(Graphs(dataset), **options))

    def frozen_in_degrees(self, graphs: Sequence[Any]) -> Array:
        batch = Batch.from_data_list([_build(edges) for edges in graphs])
        edges = EdgeIndex(batch.edge_index, sparse_size=(batch.num_nodes, batch.num_nodes))
        # Compressed columns are what its neighbour samplers work on.
        (starts, _), _ = edges.sort_by("col").values.get_csc()
        return as_array(starts.diff())


def _build(edges: Any) -> Any:
    ends = torch.stack([torch.from_numpy(edges.sources), torch.from_numpy(edges.targets)])
    return Data(x=torch.from_numpy(edges.features), edge_index=ends)
