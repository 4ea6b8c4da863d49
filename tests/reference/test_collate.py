"""The default collate keeps structure and types, and refuses what would need a cast."""

from collections import OrderedDict, defaultdict
from types import MappingProxyType

import numpy as np
import pytest
from specimens import Calls, Pair, image

from loadercheck.loaders.reference import Loader, default_collate

# Large arrays are copied into the batch one by one, by code of their own.
both_sizes = pytest.mark.parametrize("size", [3, 5000])


@pytest.mark.parametrize(
    ("samples", "dtype"),
    [
        ([1, -2], "i8"),
        ([1.5, np.float64(2)], "f8"),
        ([True, False], "?"),
        ([1j, 2j], "c16"),
        ([np.float16(1), np.float16(2)], "f2"),
        ([np.uint64(2**64 - 1), np.uint64(0)], "u8"),
        ([np.array(1, "i1"), np.int8(2)], "i1"),
    ],
)
def test_numbers_keep_their_type(samples, dtype):
    batch = default_collate(samples)
    assert (batch.dtype, batch.tolist()) == (dtype, samples)


@both_sizes
@pytest.mark.parametrize("dtype", ["u1", "f4", ">i2", "?", "M8[s]", "U4", "O", "i2,f8"])
@pytest.mark.parametrize("layout", [np.copy, np.transpose, np.flipud, lambda array: array[:0]])
def test_arrays_stack_in_any_layout(layout, dtype, size):
    samples = [layout(each) for each in np.arange(6 * size).reshape(3, 2, size).astype(dtype)]
    batch = default_collate(samples)
    assert (batch.dtype, batch.shape) == (np.dtype(dtype), (3, *samples[0].shape))
    assert all(np.array_equal(batch[row], samples[row]) for row in range(3))
    assert batch.flags.writeable


@both_sizes
def test_structure_is_kept(size):
    batch = default_collate(
        [
            {"pair": Pair(np.full(size, i), f"s{i}"), "more": (i, [b"b", OrderedDict(k=0.5)])}
            for i in range(2)
        ]
    )
    assert type(batch["pair"]) is Pair
    assert batch["pair"].x.tolist() == [[0] * size, [1] * size]
    assert batch["pair"].y == ["s0", "s1"]
    numbers, (raw, inner) = batch["more"]
    assert (type(batch["more"]), numbers.tolist(), raw) == (list, [0, 1], [b"b", b"b"])
    assert (type(inner), inner["k"].tolist()) == (OrderedDict, [0.5, 0.5])


class Fields(dict):
    def __init__(self, a=None, b=None):
        super().__init__(a=a, b=b)


@pytest.mark.parametrize(
    "build", [dict, MappingProxyType, lambda it: defaultdict(list, it), lambda it: Fields(**it)]
)
def test_mappings_are_matched_by_key_whatever_their_constructor_takes(build):
    batch = default_collate([build({"a": 1, "b": 2}), build({"b": 4, "a": 3})])
    assert {key: value.tolist() for key, value in batch.items()} == {"a": [1, 3], "b": [2, 4]}


@both_sizes
def test_masks_are_kept(size):
    batch = default_collate([np.ma.masked_equal(np.arange(size), hole) for hole in (0, 2)])
    assert np.argwhere(batch.mask).tolist() == [[0, 0], [1, 2]]


@both_sizes
@pytest.mark.parametrize(
    "odd",
    [
        lambda size: np.zeros(1, "f4"),
        lambda size: np.zeros((1, size), "f4"),
        lambda size: np.zeros(size, "f8"),
        lambda size: np.zeros(size, "i4"),
        lambda size: np.zeros(size, ">f4"),
        lambda size: np.ma.zeros(size, "f4"),
        lambda size: [0.0] * size,
        lambda size: np.float32(0),
        lambda size: None,
    ],
)
def test_arrays_are_never_cast_or_broadcast(odd, size):
    samples = [{"x": np.zeros(size, "f4")}, {"x": np.zeros(size, "f4")}, {"x": odd(size)}]
    with pytest.raises(ValueError, match=r"samples 0 and 2 do not stack at \['x'\]"):
        default_collate(samples)


@pytest.mark.parametrize(
    "samples",
    [
        [1, 1.5],
        [1, True],
        [1, "1"],
        ["a", b"a"],
        [np.float32(1), 1.0],
        [np.datetime64(1, "s"), np.datetime64(1, "D")],
        [np.array(["a"]), np.array(["ab"])],
        [(1, 2), (1, 2, 3)],
        [Pair(1, 2), (1, 2)],
        [{"a": 1}, {"a": 1, "b": 2}],
        [(image(0), 1), (image(0), 1, 2)],
        [{"a": image(0)}, {"a": image(0), "b": 2}],
    ],
)
def test_unlike_samples_are_refused(samples):
    with pytest.raises(ValueError, match="samples 0 and 1 do not stack"):
        default_collate(samples)


def test_what_cannot_be_stacked_at_all_is_refused():
    with pytest.raises(OverflowError, match="sample 1 does not fit"):
        default_collate([-(2**63), 2**63])
    with pytest.raises(TypeError, match=r"NoneType at \[1\].*collate_fn"):
        default_collate([(1, None), (2, None)])
    with pytest.raises(ValueError, match="empty"):
        default_collate([])


def test_the_loader_names_samples_by_their_index():
    dataset = Calls(99, np.zeros)
    with pytest.raises(ValueError, match=r"samples 40 and 17 .* \(40,\) against .* \(17,\)"):
        list(Loader(dataset, 3, sampler=[40, 40, 17], num_workers=2))
