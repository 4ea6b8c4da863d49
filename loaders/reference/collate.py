"""Turn samples into a batch, refusing whatever would need a cast or a broadcast."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Callable, Iterable, Tuple

import numpy as np

Allocate = Callable[[Tuple[int, ...], Any], Any]

# An array of this many bytes is copied into its batch as soon as it is loaded. It is still in the
# cache then, and the next sample can use its memory.
LARGE = 4096
_NUMBERS = {
    bool: np.dtype(bool),
    int: np.dtype("i8"),
    float: np.dtype("f8"),
    complex: np.dtype("D"),
}
_LEAVES = (np.ndarray, np.generic, *_NUMBERS, str, bytes, bytearray, memoryview)


def default_collate(samples: Sequence[Any]) -> Any:
    """Stack `samples` along a new first axis, field by field, as DataLoader does.

    Arrays and numbers give arrays, tensors give tensors, strings and bytes give lists.
    """
    if len(samples) == 0:
        raise ValueError("cannot collate an empty batch")
    return Collator(range(len(samples))).collate(samples)


class Collator:
    """Builds one batch. Errors call the samples by their `names`."""

    def __init__(self, names: Sequence[Any], allocate: Allocate = np.empty) -> None:
        self.names = names
        self.allocate = allocate

    def collate(self, samples: Iterable[Any]) -> Any:
        """Collate one sample for each name, taking them one at a time."""
        rest = iter(samples)
        first = next(rest)
        if not _has_large_array(first):
            return self.stack([first, *rest], "")
        column = _Column(self, first, "")
        column.add(0, first)
        for row, sample in enumerate(rest, 1):
            column.add(row, sample)
        return column.finish()

    def check(self, first: Any, value: Any, row: int, path: str) -> None:
        """Refuse `value` unless it stacks with `first` exactly as it is."""
        expected, got = _form(first), _form(value)
        if expected != got:
            raise ValueError(
                f"samples {self.names[0]!r} and {self.names[row]!r} do not stack{_at(path)}: "
                f"{_describe(first)} against {_describe(value)}"
            )

    def stack(self, values: Sequence[Any], path: str) -> Any:
        first = values[0]
        if type(first) is np.ndarray and plain_arrays(values):
            # Their bytes end to end are the batch, and joining is quicker than NumPy.
            with suppress(TypeError):  # One of them is not contiguous.
                return np.ndarray(
                    (len(values), *first.shape), first.dtype, bytearray().join(values)
                )
        if not _plainly_alike(values):
            for row, value in enumerate(values):
                self.check(first, value, row, path)
        if isinstance(first, (str, bytes)):
            return list(values)
        if _is_masked(first):
            return np.ma.stack(values)
        if isinstance(first, np.ndarray) and first.dtype.hasobject:
            return np.stack(values)
        if isinstance(first, (np.ndarray, np.generic, *_NUMBERS)):
            try:
                return np.array(values, _dtype(first))
            except OverflowError:
                row = max(range(len(values)), key=lambda row: max(values[row], ~values[row]))
                message = f"sample {self.names[row]!r} does not fit int64{_at(path)}"
                raise OverflowError(message) from None
        if is_tensor(first):
            return sys.modules["torch"].stack(list(values))
        keys = _keys(first)
        if keys is None:
            raise TypeError(
                f"sample {self.names[0]!r} has a {type(first).__name__}{_at(path)}, which the "
                "default collate cannot stack: pass a collate_fn"
            )
        fields = [self.stack([each[key] for each in values], f"{path}[{key!r}]") for key in keys]
        return _assemble(first, fields)


class _Column:
    """One field of a batch that is being filled: rows of an array, more fields, or a list."""

    def __init__(self, collator: Collator, first: Any, path: str) -> None:
        self.collator, self.first, self.path = collator, first, path
        self.rows: Any = None
        self.fields: dict[Any, _Column] = {}
        self.values: list[Any] = []
        array = _large_array(first)
        if array is not None:
            self.rows = collator.allocate((len(collator.names), *array.shape), array.dtype)
        elif _has_large_array(first):
            for key in _keys(first) or ():
                self.fields[key] = _Column(collator, first[key], f"{path}[{key!r}]")

    def add(self, row: int, value: Any) -> None:
        if self.rows is not None:
            self.collator.check(self.first, value, row, self.path)
            self.rows[row] = value if isinstance(value, np.ndarray) else value.detach().numpy()
        elif self.fields:
            self.collator.check(self.first, value, row, self.path)
            for key, field in self.fields.items():
                field.add(row, value[key])
        else:
            self.values.append(value)

    def finish(self) -> Any:
        if self.rows is not None:
            return (
                sys.modules["torch"].from_numpy(self.rows) if is_tensor(self.first) else self.rows
            )
        if self.fields:
            return _assemble(self.first, [field.finish() for field in self.fields.values()])
        return self.collator.stack(self.values, self.path)


def plain_arrays(values: Sequence[Any]) -> bool:
    shape, dtype, array = values[0].shape, values[0].dtype, np.ndarray
    for each in values:
        if type(each) is not array or each.dtype is not dtype or each.shape != shape:
            return False
    return dtype.kind in "biufc"


def _plainly_alike(values: Sequence[Any]) -> bool:
    """A quick test for the usual cases, which spares a call of `check` for every sample."""
    first = values[0]
    kind = type(first)
    if len(set(map(type, values))) > 1:
        return False
    if is_tensor(first):
        count = len(values)
        shapes, dtypes = [each.shape for each in values], [each.dtype for each in values]
        return shapes.count(first.shape) == count and dtypes.count(first.dtype) == count
    if kind in (tuple, list):
        return len(set(map(len, values))) == 1
    if kind is dict:
        return all(each.keys() == first.keys() for each in values)
    return kind in (str, bytes, *_NUMBERS) or isinstance(first, (np.floating, np.bool_))


def _form(value: Any) -> tuple[Any, ...]:
    """Return what must be equal for two values to stack."""
    if isinstance(value, np.ndarray):
        return ("masked array" if _is_masked(value) else "array", value.dtype, value.shape)
    if isinstance(value, (str, bytes)):
        return ("str" if isinstance(value, str) else "bytes",)
    if isinstance(value, (np.generic, *_NUMBERS)):
        return ("array", _dtype(value), ())
    if is_tensor(value):
        return ("tensor", value.dtype, tuple(value.shape))
    if _is_mapping(value):
        return ("mapping", set(value))
    if isinstance(value, (tuple, list, Sequence)):
        return ("sequence", getattr(value, "_fields", None), len(value))
    return (type(value).__name__,)


def _describe(value: Any) -> str:
    kind, *details = _form(value)
    if kind == "mapping":
        return f"keys {list(value)}"
    if kind == "sequence":
        return f"a {type(value).__name__} of length {len(value)}"
    return f"{details[0]} {kind} of shape {details[1]}" if details else str(kind)


def _at(path: str) -> str:
    return f" at {path}" if path else ""


def _dtype(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.dtype
    return next(dtype for kind, dtype in _NUMBERS.items() if isinstance(value, kind))


def _is_masked(value: Any) -> bool:
    # Mentioning np.ma would import it, which takes longer than starting a worker.
    return isinstance(value, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ()))


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_mapping(value: Any) -> bool:
    # A first question to an abstract class is put to all of its subclasses. In a forked worker
    # that copies megabytes of the parent's pages, so the usual types are answered first.
    return not isinstance(value, (tuple, list)) and isinstance(value, (dict, Mapping))


def _keys(value: Any) -> Sequence[Any] | None:
    if isinstance(value, _LEAVES) or is_tensor(value):
        return None
    if _is_mapping(value):
        return list(value)
    return range(len(value)) if isinstance(value, (tuple, list, Sequence)) else None


def _assemble(first: Any, fields: list[Any]) -> Any:
    if _is_mapping(first):
        plain = dict(zip(first, fields))
        # Not every mapping is built from its items: a defaultdict raises, and others misread them.
        with suppress(Exception):
            built = type(first)(plain)
            if type(first) is dict or all(built[key] is plain[key] for key in plain):
                return built
        return plain
    return type(first)(*fields) if hasattr(first, "_fields") else fields


def _large_array(value: Any) -> Any:
    """Return `value` as an array if it is worth copying early, and otherwise None."""
    if type(value) is getattr(sys.modules.get("torch"), "Tensor", None):
        try:
            value = value.numpy()
        except (TypeError, RuntimeError):  # NumPy has no such type, or it needs a gradient.
            return None
    if type(value) in (np.ndarray, np.memmap) and value.nbytes >= LARGE:
        return None if value.dtype.hasobject else value
    return None


def _has_large_array(value: Any) -> bool:
    keys = _keys(value)
    if keys is None:
        return _large_array(value) is not None
    return any(_has_large_array(value[key]) for key in keys)
