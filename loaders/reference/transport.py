"""Move a batch from a worker to the parent: small arrays in the message, large ones in a slot.

A slot is a piece of shared memory that holds the large arrays of one batch. The caller's arrays
are views of it, and the worker gets it back only when the last of those views has gone.
"""

from __future__ import annotations

import copyreg
import io
import math
import os
import pickle
import sys
import weakref
from collections import deque
from contextlib import suppress
from itertools import count
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from .memory import DetachableMapping, Mapping, Window, anonymous_file

INLINE = 32 << 10  # Smaller arrays are cheaper to send than to share.
_ALIGNMENT = 64


class Packed(NamedTuple):
    """A batch on its way: a pickle, and where in which slot its large buffers are."""

    pickled: bytes
    slot: int | None
    spans: list[tuple[int, int]]


class _Slot:
    def __init__(self, number: int) -> None:
        self.number = number
        self.fd = anonymous_file()
        self.mappings: list[Mapping] = []
        self.announced = False

    def reserve(self, start: int, size: int) -> Any:
        if not self.mappings or start + size > self.mappings[-1].size:
            # Pages cost nothing until they are written, so leave room for a larger batch.
            os.ftruncate(self.fd, 2 * (start + size))
            self.mappings.append(Mapping(self.fd))
            self.announced = False
        return Window(self.mappings[-1]).array()[start : start + size]

    def offset_of(self, address: int) -> int | None:
        for mapping in self.mappings:
            if 0 <= address - mapping.address < mapping.size:
                return address - mapping.address
        return None


class Packer:
    """The worker's side."""

    def __init__(self) -> None:
        self._slots: dict[int, _Slot] = {}
        self._free: list[_Slot] = []
        self._numbers = count()
        self._current: _Slot | None = None
        self._used = 0

    def take_back(self, returned: list[tuple[int, bool]]) -> None:
        for number, reusable in returned:
            if reusable:
                self._free.append(self._slots[number])
            else:
                os.close(self._slots.pop(number).fd)

    def allocate(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """Return an empty array in the next batch's slot, which will be sent without a copy."""
        size = dtype.itemsize * math.prod(shape)
        if size < INLINE:
            return np.empty(shape, dtype)
        return np.ndarray(shape, dtype, self._reserve(size))

    def _reserve(self, size: int) -> Any:
        if self._current is None:
            self._current = self._free.pop() if self._free else _Slot(next(self._numbers))
            self._slots[self._current.number] = self._current
        start = self._used
        self._used += size + -size % _ALIGNMENT
        return self._current.reserve(start, size)

    def discard(self) -> None:
        """Forget what was allocated for a batch that failed."""
        self._used = 0

    def pack(self, batch: Any) -> tuple[Packed, int | None]:
        """Return the message for `batch`, and its slot's descriptor if the parent needs it."""
        spans: list[tuple[int, int]] = []

        def place(buffer: pickle.PickleBuffer) -> bool:
            raw = buffer.raw()
            if raw.nbytes < INLINE:
                return True
            data = np.frombuffer(raw, np.uint8)
            start = self._current.offset_of(data.ctypes.data) if self._current else None
            if start is None:
                start = self._used
                self._reserve(data.size)[:] = data
            spans.append((start, data.size))
            return False

        pickled = _dumps(batch, place)
        slot, self._used = self._current, 0
        if slot is None or not spans:
            return Packed(pickled, None, spans), None
        fd = None if slot.announced else slot.fd
        self._current, slot.announced = None, True
        del slot.mappings[:-1]
        return Packed(pickled, slot.number, spans), fd


def _dumps(batch: Any, place: Any) -> bytes:
    file = io.BytesIO()
    pickler = pickle.Pickler(file, 5, buffer_callback=place)
    reducers: dict[type, Any] = {**copyreg.dispatch_table, np.ndarray: _reduce_array}
    torch: Any = sys.modules.get("torch")
    if hasattr(torch, "Tensor"):
        reducers.update({torch.Tensor: _reduce_tensor, torch.UntypedStorage: _reduce_storage})
    pickler.dispatch_table = reducers
    pickler.dump(batch)
    return file.getvalue()


def _reduce_array(array: Any) -> Any:
    dtype = array.dtype
    if dtype.kind not in "biufcmMSUV" or dtype.hasobject or not array.nbytes:
        return array.__reduce__()
    if not (array.flags.c_contiguous and array.flags.writeable):
        array = array.copy()  # Pickle would hand a read-only array on as read-only.
    if dtype.isbuiltin == 1:
        return np.ndarray, (array.shape, dtype.char, pickle.PickleBuffer(array))
    # The buffer protocol cannot describe every dtype, so the others go as bytes.
    return np.ndarray, (array.shape, dtype, pickle.PickleBuffer(array.reshape(-1).view(np.uint8)))


def _reduce_tensor(tensor: Any) -> Any:
    """Send a plain tensor as an array. Its own pickle would copy all of its storage, twice."""
    if vars(tensor):
        return tensor.__reduce_ex__(4)
    try:
        if tensor.is_contiguous():
            return _tensor, _as_array(tensor)
        # Keep a memory format such as channels_last.
        axes = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride(axis))
        return _tensor, (*_as_array(tensor.permute(axes)), np.argsort(axes).tolist())
    except (TypeError, RuntimeError):  # It is sparse, for example, or needs a gradient.
        return tensor.__reduce_ex__(4)


def _reduce_storage(storage: Any) -> Any:
    """That of float8 and other newer types, which torch can pickle and cannot unpickle."""
    torch = sys.modules["torch"]
    data = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
    return methodcaller("_typed_storage"), (data,)


def _as_array(tensor: Any) -> tuple[Any, Any]:
    try:
        return tensor.numpy(), None
    except TypeError:  # NumPy has no bfloat16 or float8, so those travel as integers.
        if tensor.is_quantized:
            raise
        integers = getattr(sys.modules["torch"], f"int{8 * tensor.element_size()}", None)
        return tensor.view(integers).numpy(), tensor.dtype


def _tensor(array: Any, dtype: Any, axes: list[int] | None = None) -> Any:
    import torch

    tensor = torch.from_numpy(array)
    tensor = tensor if dtype is None else tensor.view(dtype)
    return tensor if axes is None else tensor.permute(axes)


class _Lease(Window):
    """Reports its slot as free when the last array that looks into it has gone."""

    mapping: DetachableMapping

    def __init__(self, mapping: Mapping, slot: int, returned: deque[tuple[int, bool]]) -> None:
        super().__init__(mapping)
        self._slot, self._returned = slot, returned
        _leases.add(weakref.ref(self, _leases.discard))

    def __del__(self) -> None:
        # After a fork the child has views of its own, and we never learn when those go.
        with suppress(AttributeError):  # The constructor was interrupted.
            self._returned.append((self._slot, self.mapping.shared))


_leases: set[weakref.ref[_Lease]] = set()


def _detach_held_batches() -> None:
    """Make held batches behave as other memory does: a forked child gets a copy on writing."""
    for reference in list(_leases):
        lease = reference()
        if lease is not None:
            lease.mapping.detach()


os.register_at_fork(before=_detach_held_batches)


class Unpacker:
    """The parent's side, for one worker."""

    # A caller who keeps more batches than this gets copies, which bounds the number of slots.
    max_lent = 8
    # A view keeps its whole slot, so a smaller part of one, such as the labels, gets a copy.
    least_share = 0.45

    def __init__(self) -> None:
        self._mappings: dict[int, Mapping] = {}
        self._lent: set[int] = set()
        self._returned: deque[tuple[int, bool]] = deque()

    @property
    def has_slots(self) -> bool:
        return bool(self._mappings)

    def attach(self, slot: int, fd: int) -> None:
        try:
            self._mappings[slot] = DetachableMapping(fd)
        finally:
            os.close(fd)

    def lend(self, mapping: Mapping, slot: int) -> Any:
        """Return the slot's bytes, and see that it is given back when no view of them is left."""
        return _Lease(mapping, slot, self._returned).array()

    def give_back(self, slot: int) -> None:
        self._returned.append((slot, True))

    def unpack(self, packed: Packed) -> Any:
        buffers = []
        if packed.slot is not None:
            self._lent.add(packed.slot)
            mapping, crowded = self._mappings[packed.slot], len(self._lent) > self.max_lent
            data = self.lend(mapping, packed.slot)
            mapping.used = max(mapping.used, *map(sum, packed.spans))
            for start, size in packed.spans:
                copied = crowded or size < self.least_share * mapping.used
                buffer = data[start : start + size]
                buffers.append(buffer.copy() if copied else buffer)
        return pickle.loads(packed.pickled, buffers=buffers)

    def returned(self) -> list[tuple[int, bool]]:
        """List the slots that have come free since the last call, for `Packer.take_back`."""
        if not self._returned:
            return []
        slots = [self._returned.popleft() for _ in range(len(self._returned))]
        for slot, reusable in slots:
            self._lent.discard(slot)
            if not reusable:
                del self._mappings[slot]
        return slots
