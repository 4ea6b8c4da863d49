"""DGL's graphs."""

from __future__ import annotations

from typing import Any, Sequence

import dgl

from loadercheck import Backend
from loadercheck.fixtures.checks import as_array
from loadercheck.fixtures.datasets import Array


class Adapter(Backend):
    shares_imports = True  # A lock file of LIBXSMM, which guards only its printing.

    def frozen_in_degrees(self, graphs: Sequence[Any]) -> Array:
        batch = dgl.batch([_build(edges) for edges in graphs])
        if hasattr(batch, "create_formats_"):
            batch.create_formats_()
        else:
            batch.readonly()
        return as_array(batch.in_degrees())


def _build(edges: Any) -> Any:
    graph = dgl.DGLGraph()
    graph.add_nodes(edges.num_nodes)
    graph.add_edges(edges.sources, edges.targets)
    graph.ndata["features"] = dgl.backend.zerocopy_from_numpy(edges.features)
    return graph
