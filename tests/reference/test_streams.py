"""Iterable datasets, divided by the loader or by themselves."""

import itertools
import os
from functools import partial

import pytest
from observe import flat, lists, printed, skipping_errors
from specimens import Calls, Shards, Shuffled, Stream, at, identity, throw

from loadercheck.loaders.reference import Loader, worker_info


def test_a_stream_arrives_once_and_in_order_in_every_epoch(anywhere):
    with Loader(Stream(range(7)), 2, persistent_workers=bool(anywhere), **anywhere) as loader:
        assert next(iter(loader)).tolist() == [0, 1]
        assert lists(loader) == lists(loader) == [[0, 1], [2, 3], [4, 5], [6]]


@pytest.mark.parametrize("num_workers", [0, 3])
@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("length", [0, 1, 8, 11])
def test_a_stream_is_shared_among_ranks_like_a_list(length, drop_last, num_workers):
    for rank in range(2):
        options = {"batch_size": 2, "drop_last": drop_last, "rank": rank, "world_size": 2}
        options["uneven"] = "allow"
        streamed = Loader(Stream(range(length)), num_workers=num_workers, **options)
        assert lists(streamed) == lists(Loader(range(length), **options))


def test_a_stream_that_shuffles_itself_still_adds_up():
    options = {"batch_size": 3, "seed": 1, "world_size": 2}
    first = flat(Loader(Shuffled(40), rank=0, num_workers=2, **options))
    second = flat(Loader(Shuffled(40), rank=1, **options))
    assert sorted(first + second) == list(range(40))
    assert first != sorted(first)


def test_a_strided_stream_is_not_told_of_workers_lest_it_divide_itself_too():
    assert list(Loader(Stream(Calls(3, identity)), None, num_workers=2)) == [None] * 3


def test_uneven_shards_take_turns_until_the_longest_ends(workers):
    loader = Loader(Shards([0], range(10, 17)), 2, **workers)
    assert lists(loader) == [[0], [10, 11], [12, 13], [14, 15], [16]]


@pytest.mark.parametrize("num_workers", [0, 1, 3])
def test_shards_cover_ranks_and_workers(num_workers):
    dataset = Shards(*[range(10 * part, 10 * part + part) for part in range(7)])
    options = {"num_workers": num_workers, "world_size": 2, "uneven": "allow"}
    loaders = [Loader(dataset, 2, rank=rank, **options) for rank in (0, 1)]
    assert sorted(flat(itertools.chain(*loaders))) == list(itertools.chain(*dataset.parts))
    assert worker_info() is None


def test_an_error_names_its_place_and_never_passes_for_the_end(anywhere):
    dataset = Stream(Calls(9, at, 5, partial(throw, KeyError, "label")))
    batches = iter(Loader(dataset, 2, **anywhere))
    assert flat(itertools.islice(batches, 2)) == [0, 1, 2, 3]
    with pytest.raises(KeyError) as caught:
        next(batches)
    assert "sample 5 of the stream" in printed(caught.value)
    with pytest.raises(RuntimeError, match="cannot continue after KeyError"):
        next(batches)


class Mapped:
    """Unlike a generator, its iterator goes on after an error."""

    def __init__(self, function):
        self.function = function

    def __iter__(self):
        return map(self.function, range(8))


@pytest.mark.parametrize("num_workers", [0, 1, 3])
@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (Stream(Calls(8, at, 3, str)), [[0, 1], ValueError, [4, 5], [6, 7]]),
        (Mapped(partial(at, 3, partial(throw, OSError))), [[0, 1], OSError, [4, 5], [6, 7]]),
        (Stream(Calls(8, at, 3, partial(throw, OSError))), [[0, 1], OSError, RuntimeError]),
    ],
)
def test_a_loop_that_skips_bad_batches_gets_the_others_and_ends(stream, expected, num_workers):
    assert skipping_errors(Loader(stream, 2, num_workers=num_workers)) == expected


def test_every_rank_skips_the_step_in_which_the_stream_raised():
    stream = Mapped(partial(at, 3, partial(throw, OSError)))
    ranks = [skipping_errors(Loader(stream, rank=rank, world_size=2)) for rank in (0, 1)]
    assert ranks == [[[0], OSError, [4], [6]], [[1], OSError, [5], [7]]]


def test_a_loop_that_skips_a_workers_death_ends_too():
    loader = Loader(Calls(8, at, 0, partial(os._exit, 1)), num_workers=1)
    assert skipping_errors(loader) == [RuntimeError] * 2


def test_length_is_known_only_if_the_stream_says_and_the_loader_divides_it():
    class Sized(Stream):
        def __len__(self):
            return len(self.source)

    assert len(Loader(Sized(range(7)), 2)) == 4
    for dataset in (Stream(range(7)), Shards(range(7))):
        with pytest.raises(TypeError):
            len(Loader(dataset))
