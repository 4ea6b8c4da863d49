"""Batching graphs and freezing the batch for neighbour sampling gives its memory back.

DGL's `readonly()` replaced the native graph's handle without freeing the old one: 3.9 MB a round
at this size, of which tracemalloc saw almost nothing. A user reported it; we have no URL.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.graphs import two_stars
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.runtime import evidence


@reproducer(kind="leaks", uses_workers=False, timeout=60, memory="300 MiB")
def readonly_graph_leak(backend: Backend) -> None:
    graph = two_stars(edges=20_000)

    def one_round() -> None:
        degrees = backend.frozen_in_degrees([graph])
        if list(degrees[:3]) != [10_000, 10_000, 0] or len(degrees) != graph.num_nodes:
            raise WrongData(f"corrupt graph: its in-degrees are {degrees}")
        evidence.saw(evidence.BATCHES)

    assert_no_growth(one_round, rounds=36)
