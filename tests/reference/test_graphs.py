"""Graphs batch, freeze and sample without losing an edge or keeping anything alive."""

import weakref

import numpy as np
import pytest

from loadercheck.loaders.reference import Graph, Loader, batch_graphs


def ring(size):
    nodes = np.arange(size)
    return Graph(nodes, np.roll(nodes, -1), size, np.full((size, 2), size))


def test_graphs_batch_in_a_loader():
    (batch,) = Loader([ring(2), ring(0), ring(3)], 3, collate_fn=batch_graphs, num_workers=2)
    assert batch.sources.tolist() == [0, 1, 2, 3, 4]
    assert batch.targets.tolist() == [1, 0, 3, 4, 2]
    assert batch.node_offsets.tolist() == [0, 2, 2, 5]
    assert batch.features[:, 0].tolist() == [2, 2, 3, 3, 3]


def test_freezing_groups_edges_by_target():
    frozen = Graph([3, 1, 2, 0], [2, 0, 2, 2], 4).freeze()
    assert frozen.in_degrees().tolist() == [1, 0, 3, 0]
    assert frozen.indices.tolist() == [1, 3, 2, 0]
    assert not frozen.indices.flags.writeable


def test_sampling_picks_distinct_real_edges_up_to_the_fanout():
    frozen = Graph([*range(1, 9), 5], [0] * 8 + [1], 9).freeze()
    picked = set()
    for seed in range(30):
        sources, targets = frozen.sample_neighbours([1, 2, 0], 3, seed)
        assert (targets.tolist(), sources[0], len(set(sources[1:]))) == ([1, 0, 0, 0], 5, 3)
        picked.update(sources[1:])
    assert picked == set(range(1, 9))


@pytest.mark.usefixtures("no_collector")
def test_a_frozen_batch_is_freed_without_the_collector():
    batch = batch_graphs([ring(2), ring(3)])
    frozen = batch.freeze()
    watched = [weakref.ref(each) for each in (batch, frozen, frozen.indices, frozen.features)]
    del batch, frozen
    assert all(each() is None for each in watched)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph([0], [2], 2), "targets has node 2"),
        (lambda: Graph([0.5], [0], 2), "sources must be"),
        (lambda: Graph([0, 1], [0], 2), "do not match 1 targets"),
        (lambda: Graph([], [], 2, np.zeros(3)), "do not match 2 nodes"),
        (lambda: batch_graphs([]), "no graphs"),
        (lambda: batch_graphs([ring(2), Graph([], [], 1)]), "graphs 0 and 1 do not batch"),
    ],
)
def test_a_bad_graph_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
