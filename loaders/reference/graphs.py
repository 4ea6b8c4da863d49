"""Graphs that batch into one, freeze to CSR and can be sampled by neighbour."""

from __future__ import annotations

from typing import Any, Iterable

import numpy as np

from .arguments import integer


def _node_ids(name: str, values: Any, num_nodes: int) -> Any:
    ids = np.asarray(values)
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a flat sequence of integers, not {ids.dtype} {ids.shape}")
    outside = ids[(ids < 0) | (ids >= num_nodes)]
    if outside.size:
        raise ValueError(f"{name} has node {outside[0]}, but the graph has {num_nodes} nodes")
    return ids.astype(np.int64)


class Graph:
    """Directed edges from `sources[i]` to `targets[i]`, and a row of `features` for each node."""

    def __init__(self, sources: Any, targets: Any, num_nodes: int, features: Any = None) -> None:
        self.num_nodes = integer("num_nodes", num_nodes, 0)
        self.sources = _node_ids("sources", sources, self.num_nodes)
        self.targets = _node_ids("targets", targets, self.num_nodes)
        if len(self.sources) != len(self.targets):
            raise ValueError(
                f"{len(self.sources)} sources do not match {len(self.targets)} targets"
            )
        self.features: Any = None if features is None else np.asarray(features)
        if self.features is not None and self.features.shape[:1] != (self.num_nodes,):
            raise ValueError(
                f"features of shape {self.features.shape} do not match {num_nodes} nodes"
            )
        # In a batch, graph i has the nodes from node_offsets[i] up to node_offsets[i + 1].
        self.node_offsets = np.array([0, self.num_nodes])

    @property
    def num_edges(self) -> int:
        return len(self.sources)

    def freeze(self) -> FrozenGraph:
        """Return a read-only form for sampling. It shares the features, and nothing else."""
        indptr = np.zeros(self.num_nodes + 1, np.int64)
        np.cumsum(np.bincount(self.targets, minlength=self.num_nodes), out=indptr[1:])
        indices = self.sources[np.argsort(self.targets, kind="stable")]
        return FrozenGraph(indptr, indices, self.features, self.node_offsets.copy())


class FrozenGraph:
    """CSR by target: the edges into node `n` come from `indices[indptr[n]:indptr[n + 1]]`."""

    def __init__(self, indptr: Any, indices: Any, features: Any, node_offsets: Any) -> None:
        self.indptr, self.indices = indptr, indices
        self.features, self.node_offsets = features, node_offsets
        self.num_nodes, self.num_edges = len(indptr) - 1, len(indices)
        indptr.flags.writeable = indices.flags.writeable = False

    def in_degrees(self) -> Any:
        return np.diff(self.indptr)

    def sample_neighbours(self, nodes: Any, fanout: int, rng: Any = None) -> tuple[Any, Any]:
        """Pick up to `fanout` distinct edges into each of `nodes`; return sources and targets.

        `rng` is a NumPy generator or a seed. By default the draws come from NumPy's global
        generator, which the loader seeds for each batch.
        """
        nodes = _node_ids("nodes", nodes, self.num_nodes)
        fanout = integer("fanout", fanout, 0)
        rng = np.random.default_rng(np.random.randint(1 << 32, size=4) if rng is None else rng)
        starts = self.indptr[nodes]
        degrees = self.indptr[nodes + 1] - starts
        counts = np.minimum(degrees, fanout)
        firsts = np.cumsum(counts) - counts
        picks = np.arange(counts.sum()) - np.repeat(firsts, counts)
        for row in np.flatnonzero(degrees > fanout):
            picks[firsts[row] : firsts[row] + fanout] = rng.choice(degrees[row], fanout, False)
        return self.indices[np.repeat(starts, counts) + picks], np.repeat(nodes, counts)


def batch_graphs(graphs: Iterable[Graph]) -> Graph:
    """Join graphs into one, with no edge between them. This can be a loader's `collate_fn`."""
    graphs = list(graphs)
    if not graphs:
        raise ValueError("cannot batch no graphs")
    for place, graph in enumerate(graphs):
        if not isinstance(graph, Graph):
            raise TypeError(f"item {place} is a {type(graph).__name__}, not a Graph")
        if _feature_form(graph) != _feature_form(graphs[0]):
            raise ValueError(
                f"graphs 0 and {place} do not batch: "
                f"{_feature_form(graphs[0])} against {_feature_form(graph)}"
            )
    offsets = np.cumsum([0, *(graph.num_nodes for graph in graphs)])
    batch = type(graphs[0])(
        np.concatenate([graph.sources + offset for graph, offset in zip(graphs, offsets)]),
        np.concatenate([graph.targets + offset for graph, offset in zip(graphs, offsets)]),
        int(offsets[-1]),
        None if graphs[0].features is None else np.concatenate([g.features for g in graphs]),
    )
    batch.node_offsets = offsets
    return batch


def _feature_form(graph: Graph) -> str:
    if graph.features is None:
        return "no features"
    return f"{graph.features.dtype} features of shape {graph.features.shape[1:]}"
