"""Comparing samples of any type between processes, field by field."""

from __future__ import annotations

import dataclasses
import hashlib
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

_MOST_FIELDS = 32


def fingerprint(sample: Any, path: str = "sample") -> dict[str, str]:
    """A digest of each field, so that a random image does not hide a wrong label."""
    fields = _fields(sample)
    if fields is None:
        return {path: _digest(sample)}
    digests: dict[str, str] = {}
    for key, value in fields.items():
        digests.update(fingerprint(value, f"{path}[{key!r}]"))
    return digests if len(fields) <= _MOST_FIELDS else {path: _digest(repr(digests))}


def tokens_in(sample: Any) -> list[int]:
    """The sample's longest sequence of integers, and of equals the first."""
    if getattr(sample, "ndim", None) == 1 and "int" in str(sample.dtype):
        return list(sample.tolist())
    if isinstance(sample, list) and sample and set(map(type, sample)) == {int}:
        return sample
    parts = sample.values() if isinstance(sample, Mapping) else sample
    is_composite = isinstance(sample, (Mapping, tuple))
    return max(map(tokens_in, parts), key=len, default=[]) if is_composite else []


def whole(sample: Any) -> str:
    return _digest(repr(sorted(fingerprint(sample).items())))


def _fields(sample: Any) -> dict[Any, Any] | None:
    if isinstance(sample, Mapping):
        return dict(sample)
    if isinstance(sample, (list, tuple)):
        if len(sample) > _MOST_FIELDS and set(map(type, sample)) <= {int, float, str}:
            return {"all": repr(sample)}  # Token ids, which would be slow one by one.
        return dict(enumerate(sample))
    if isinstance(sample, np.ndarray) and sample.dtype.hasobject:
        return dict(enumerate(sample.flat))
    if dataclasses.is_dataclass(sample):
        return {field.name: getattr(sample, field.name) for field in dataclasses.fields(sample)}
    if callable(getattr(sample, "to_dict", None)):
        return dict(sample.to_dict())
    return None


def _digest(value: Any) -> str:
    if hasattr(value, "detach"):  # A tensor, perhaps of a type that NumPy lacks.
        value = value.detach().cpu()
        value = value.float() if "float" in str(value.dtype) and value.element_size() < 4 else value
    if isinstance(value, (bytes, bytearray, memoryview)):
        data = bytes(value)
    elif value is None or isinstance(value, (str, numbers.Number, os.PathLike)):
        data = repr(value).encode()
    elif hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        array = np.asarray(value)
        content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        data = f"{array.dtype}{array.shape}".encode() + content
    else:
        # Of an object that we do not know, only its plain attributes mean the same elsewhere.
        plain = {
            name: _digest(field)
            for name, field in getattr(value, "__dict__", {}).items()
            if isinstance(field, (str, bytes, numbers.Number)) or hasattr(field, "__array__")
        }
        data = f"{type(value).__name__}{plain}".encode()
    return hashlib.blake2b(data, digest_size=8).hexdigest()
