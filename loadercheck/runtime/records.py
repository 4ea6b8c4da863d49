"""The plain way of reading a record file. A backend with no reader of its own is given this one."""

from __future__ import annotations

import io
import struct
import threading
from pathlib import Path
from typing import Any, Callable

import numpy as np

# With equal frames of one read buffer each, a read from the wrong offset returns a whole wrong
# record. Otherwise it is luck whether the reader returns nonsense or dies.
FRAME = 4096
FRAME_HEADER = struct.Struct("<II")  # The magic number and the length.
IMAGE_HEADER = struct.Struct("<IfQQ")  # A flag, the label and two ids.


def decode(record: bytes) -> tuple[Any, float]:
    from PIL import Image

    _, label, *_ = IMAGE_HEADER.unpack_from(record)
    return np.asarray(Image.open(io.BytesIO(record[IMAGE_HEADER.size :]))), label


class SeekingRecords:
    """Opens the file once, then seeks and reads: right in one process, and under threads."""

    def __init__(
        self, path: Path, transform: Callable[[Any, float], Any], before_read: Callable[[], None]
    ) -> None:
        lines = path.with_suffix(".idx").read_text().splitlines()
        self.offsets = [int(line.split()[1]) for line in lines]
        self.path, self.transform, self.before_read = path, transform, before_read
        self.file = path.open("rb", buffering=0)
        self.lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.transform, self.before_read)

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: int) -> Any:
        with self.lock:
            self.file.seek(self.offsets[index])
            self.before_read()
            frame = self.file.read(FRAME)
        return self.transform(*decode(frame[FRAME_HEADER.size :]))
