"""Read and write MXNet's RecordIO files and their indexes."""

from __future__ import annotations

import numbers
import operator
import os
import struct
from array import array
from typing import Any, NamedTuple, Union

import numpy as np

Path = Union[str, "os.PathLike[str]"]
MAGIC = b"\x0a\x23\xd7\xce"
WHOLE, FIRST, MIDDLE, LAST = range(4)
_LENGTH_BITS = 29
_FRAME = struct.Struct("<4sI")
_IMAGE = struct.Struct("<IfQQ")


class RecordIOError(ValueError):
    """A record file or its index is damaged."""


def _index_beside(path: str) -> str:
    """Only ".rec" is replaced: train.rec.0 and train.rec.1 each need an index of their own."""
    return (path[:-4] if path.endswith((".rec", ".idx")) else path) + ".idx"


def _offset_in(line: str) -> int | None:
    """Parse a line of an index. With a further column of numbers, either might be the offset."""
    fields = line.strip().split("\t" if "\t" in line.strip() else None)
    offset = fields[-1].strip()
    if len(fields) < 2 or not (offset.isascii() and offset.isdigit()) or offset[18:]:
        return None
    if len(fields) > 2 and any(word.isdigit() for word in " ".join(fields[:-1]).split()[1:]):
        return None
    return int(offset)


class RecordIODataset:
    """Item `i` is the bytes of the index's `i`-th record.

    Reads name their position and share no offset, so threads and forks cannot disturb each other.
    """

    # On the class, so that a reader whose constructor failed can still be finalised.
    fd = -1

    def __init__(self, path: Path, index_path: Path | None = None, *, subset: bool = False) -> None:
        self.path = os.path.abspath(path)
        own = [_index_beside(self.path), os.path.splitext(self.path)[0] + ".idx"]
        self.index_path = os.path.abspath(index_path or next(filter(os.path.exists, own), own[0]))
        os.stat(self.path)  # When both are missing, this is the one to name.
        self.offsets = self.read_index(self.index_path)
        self.subset = subset or self.index_path not in own
        self._sorted = np.sort(self.offsets)
        self.open()
        if len(self.offsets) and not self.subset:
            self._check_listed(0)
            last = int(self._sorted[-1])  # Other gaps show when the record before them is read.
            length = int.from_bytes(os.pread(self.fd, 4, last + 4), "little")
            end = last + _FRAME.size + length + -length % 4
            if length >> _LENGTH_BITS == WHOLE and os.pread(self.fd, 4, end) == MAGIC:
                self._check_listed(end)

    def open(self) -> None:
        with open(self.path, "rb", buffering=0) as file:
            self.fd = os.dup(file.fileno())

    def close(self) -> None:
        fd, self.fd = self.fd, -1
        if fd >= 0:
            os.close(fd)

    def __del__(self) -> None:
        self.close()

    def __enter__(self) -> RecordIODataset:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "fd"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.open()

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: int) -> bytes:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"{self.path} has {len(self)} records, so no record {index}")
        if self.fd < 0:
            raise ValueError(f"{self.path} is closed")
        offset, size = self.offsets[index], os.fstat(self.fd).st_size
        parts: list[bytes] = []
        while True:
            flag, length = self._frame(index, offset, size, continuing=bool(parts))
            parts.append(self.read_at(offset + _FRAME.size, length))
            if len(parts[-1]) < length:
                raise self._damaged(index, offset, "the file was cut while it was being read")
            offset += _FRAME.size + length + -length % 4
            if flag in (WHOLE, LAST):
                if not self.subset and offset < size and offset != self._following(index):
                    self._check_listed(offset)
                return MAGIC.join(parts)  # The writer split the payload where it held these bytes.

    def _following(self, index: int) -> int:
        return self.offsets[(index + 1) % len(self.offsets)]

    def _is_listed(self, offset: int) -> bool:
        return bool(self._sorted[self._sorted.searchsorted(offset) % len(self._sorted)] == offset)

    def _check_listed(self, offset: int) -> None:
        if not self._is_listed(offset):
            raise RecordIOError(
                f"{self.index_path} lacks the record at offset {offset} of {self.path}: it has "
                "lost lines or is another file's. Pass subset=True if it lists only some on purpose"
            )

    def read_at(self, offset: int, size: int) -> bytes:
        """Return `size` bytes from `offset`, or fewer at the end of the file."""
        return os.pread(self.fd, size, offset)

    def read_index(self, path: str) -> array[int]:
        """Return the offsets, in an array because a list would be copied into every fork."""
        offsets, last = array("q"), ""
        with open(path, encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if line.isspace():
                    continue
                offset, last = _offset_in(line), line
                if offset is None:
                    raise RecordIOError(
                        f"{path}, line {number}: expected a key and an offset, "
                        f"not {line.strip()[:80]!r}"
                    )
                offsets.append(offset)
        if not offsets and os.path.getsize(self.path):
            raise RecordIOError(f"{path} lists no records, but {self.path} is not empty")
        # What is left of an offset can be that of an earlier record, which would then read twice.
        if last[-1:].isdigit() and offsets.count(offsets[-1]) > 1:
            raise RecordIOError(f"{path} is cut short in its last line, {last[:80]!r}")
        return offsets

    def _frame(self, index: int, offset: int, size: int, continuing: bool) -> tuple[int, int]:
        header = self.read_at(offset, _FRAME.size) if offset < size else b""
        if len(header) < _FRAME.size:
            raise self._damaged(index, offset, f"the file ends at byte {size}")
        magic, word = _FRAME.unpack(header)
        flag, length = divmod(word, 1 << _LENGTH_BITS)
        if magic != MAGIC or offset % 4:
            raise self._damaged(index, offset, "no frame starts here (wrong magic number)")
        if flag not in ((MIDDLE, LAST) if continuing else (WHOLE, FIRST)):
            expected = "a further part" if continuing else "the start of a record"
            raise self._damaged(index, offset, f"expected {expected}, found flag {flag}")
        # Checked before reading, so that a corrupt length allocates nothing.
        if offset + _FRAME.size + length > size:
            problem = f"the frame claims {length} bytes, but the file ends at byte {size}"
            raise self._damaged(index, offset, problem)
        if not self._is_boundary(offset + _FRAME.size + length + -length % 4, index, size):
            problem = f"the frame claims {length} bytes, but no frame follows them"
            raise self._damaged(index, offset, problem)
        return flag, length

    def _is_boundary(self, end: int, index: int, size: int) -> bool:
        """Say whether a frame can end at `end`. The cheapest evidence is tried first."""
        return (
            end >= size
            or end == self._following(index)
            or MAGIC.startswith(self.read_at(end, len(MAGIC)))
            or self._is_listed(end)  # Then it is the next record that is damaged.
        )

    def _damaged(self, index: int, offset: int, problem: str) -> RecordIOError:
        return RecordIOError(f"{self.path}, record {index}, offset {offset}: {problem}")


class RecordIOWriter:
    """Writes a record file, and its index beside it."""

    def __init__(self, path: Path, index_path: Path | None = None) -> None:
        self.path = os.fspath(path)
        self.index_path = os.fspath(index_path or _index_beside(self.path))
        if os.path.abspath(self.path) == os.path.abspath(self.index_path):
            raise ValueError(f"{self.path} cannot be both the record file and its index")
        other = self.path[:-4] if self.path.endswith(".rec") else self.path + ".rec"
        if not index_path and os.path.isfile(other) and os.path.exists(self.index_path):
            raise ValueError(f"{self.index_path} may be the index of {other}: pass index_path")
        self._count = self._offset = 0
        self._records = open(self.path, "wb")  # noqa: SIM115
        try:
            self._index = open(self.index_path, "w", encoding="utf-8")  # noqa: SIM115
        except OSError:
            self._records.close()
            raise

    def write(self, payload: bytes, key: int | str | None = None) -> None:
        """Append a record. Its key defaults to its position."""
        view = memoryview(payload)
        if view.nbytes >> _LENGTH_BITS:
            raise ValueError(f"a record must be under 512 MiB, not {view.nbytes} bytes")
        name = str(self._count if key is None else key)
        if not name.strip() or not name.isprintable():
            raise ValueError(f"a key must be printable text on one line, not {key!r}")
        parts = _split(view.tobytes())
        flags = [WHOLE] if len(parts) == 1 else [FIRST, *[MIDDLE] * (len(parts) - 2), LAST]
        start = self._offset
        for flag, part in zip(flags, parts):
            header = _FRAME.pack(MAGIC, flag << _LENGTH_BITS | len(part))
            for piece in (header, part, bytes(-len(part) % 4)):
                self._offset += self._records.write(piece)
        self._index.write(f"{name}\t{start}\n")
        self._count += 1

    def close(self) -> None:
        with self._index:
            self._records.close()

    def __enter__(self) -> RecordIOWriter:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()


def _split(payload: bytes) -> list[bytes]:
    """Cut out each aligned magic number, which a reader that scans would take for a frame."""
    parts, start, found = [], 0, payload.find(MAGIC)
    while found >= 0:
        if found % 4 == 0:
            parts.append(payload[start:found])
            start = found + len(MAGIC)
        found = payload.find(MAGIC, found + 1)
    return [*parts, payload[start:]]


class ImageRecord(NamedTuple):
    label: Any  # A float, or an array of float32.
    data: bytes
    id: int
    id2: int


def pack_image(label: Any, data: bytes, id: int = 0, id2: int = 0) -> bytes:
    """Return the payload for an encoded image with one label or a sequence of them."""
    for name, value in (("id", id), ("id2", id2)):
        if not 0 <= operator.index(value) < 1 << 64:
            raise ValueError(f"{name} must fit 64 bits without a sign, not {value}")
    if isinstance(label, numbers.Real):
        return _IMAGE.pack(0, label, id, id2) + data
    labels = np.asarray(label)
    if labels.dtype.kind not in "biuf" or not labels.size:
        raise ValueError(f"label must be a number or a sequence of numbers, not {label!r}")
    return _IMAGE.pack(labels.size, 0, id, id2) + labels.astype("<f4").tobytes() + data


def unpack_image(payload: bytes) -> ImageRecord:
    """Split a payload into its label, its image (still encoded) and its two ids."""
    if len(payload) < _IMAGE.size:
        raise RecordIOError(f"an image record has a 24-byte header; this has {len(payload)} bytes")
    count, label, first_id, second_id = _IMAGE.unpack_from(payload)
    start = _IMAGE.size + 4 * count
    if start > len(payload):
        raise RecordIOError(f"an image record of {len(payload)} bytes claims {count} labels")
    if count:
        label = np.frombuffer(payload, "<f4", count, _IMAGE.size).copy()
    return ImageRecord(label, payload[start:], first_id, second_id)
