"""A checksum of a sample's content that is the same in any process."""

from __future__ import annotations

import sys
from typing import Any
from zlib import crc32

import numpy as np

from .collate import is_tensor

_PLAIN = {int, float, bool, complex, str, type(None)}
# How far to follow containers and objects. An object may refer to a whole dataset, or to itself.
_DEPTH, _OBJECT_DEPTH = 16, 5
_BRIEF = 2048
_LISTED = 1 << 18  # A larger tensor would take too much memory as a dense list of numbers.


def digest(value: Any, crc: int = 0, depth: int = _DEPTH, brief: bool = False) -> int:
    """Add `value` to `crc`. A pickle would not do: it depends on identity and on hash order.

    A `brief` one reads only a few thousand elements, evenly spaced, of any large array.
    """
    kind = type(value)
    if kind is str:
        return crc32(value.encode(errors="surrogatepass"), crc32(b"s", crc))
    if kind in _PLAIN:
        return crc32(f"{value:x},".encode() if kind is int else repr(value).encode(), crc)
    if kind in (bytes, bytearray, memoryview):
        return crc32(bytes(value), crc32(b"b", crc))
    if depth <= 0:
        return crc
    if isinstance(value, (np.ndarray, np.generic)):
        return _of_array(np.asarray(value), crc, depth, brief)
    if isinstance(value, (list, tuple)):
        if len(value) > 8 and set(map(type, value)) <= _PLAIN:
            return crc32(repr(list(value)).encode(), crc)
        for item in value:
            crc = digest(item, crc, depth - 1, brief)
        return crc32(b"]", crc)
    if isinstance(value, (dict, set, frozenset)):
        items = value.items() if isinstance(value, dict) else value
        return digest(sum(digest(item, 0, depth, brief) for item in items), crc)
    try:
        return digest(_content(value), crc, depth - _OBJECT_DEPTH, brief)
    except Exception:  # An open file or a lock has no content to compare.
        return crc


def _of_array(array: Any, crc: int, depth: int, brief: bool) -> int:
    if brief and array.size > _BRIEF:
        array = array.reshape(-1)[:: array.size // _BRIEF | 1]
    # The bytes of the others include addresses or padding.
    if array.dtype.kind in "biufcmMSU" and array.dtype.char not in "gG":
        return crc32(array.tobytes(), crc)
    if array.dtype.char in "gG":
        return _of_array(array.astype(complex), crc, depth, brief)
    return digest(array.tolist(), crc, depth - 1)


def _content(value: Any) -> Any:
    if is_tensor(value):
        try:
            return value.numpy()
        except (TypeError, RuntimeError):  # NumPy has no such type, or it needs a gradient.
            torch, value = sys.modules["torch"], value.detach()
            if value.numel() <= _LISTED:
                return value.to_dense().tolist()
            if value.layout is torch.strided:
                return value.cpu().reshape(-1).view(torch.uint8).numpy()
            entries = value.to_sparse_coo().coalesce()
            return entries.indices(), entries.values()
    parts = value.__reduce_ex__(4)
    return parts if isinstance(parts, str) else [*parts[1:3], *(list(p or ()) for p in parts[3:5])]
