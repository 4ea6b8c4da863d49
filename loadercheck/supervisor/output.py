"""A cell's output: a bounded head and tail, and the first error that Python only printed."""

import os
import re

KEPT_BYTES = 8192
# How Python begins an error from a finalizer, a thread and an exit handler.
_PRINTED_ERRORS = (b"Exception ignored ", b"Exception in thread ", b"Error in atexit")
_ERROR_BYTES = 4096
_BAR = re.compile(r"\[[\d:]+(<[\d:?]+)?, +[\d.?]+ ?\w*/\w+\]")  # How tqdm ends a line.
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)+.*")


class Output:
    def __init__(self) -> None:
        self.head = self.tail = self.error = b""
        self.size = 0

    def read(self, descriptor: int) -> bool:
        """Take what the pipe has. False once every writer has closed it."""
        chunk = os.read(descriptor, 1 << 20)
        self.add(chunk)
        return bool(chunk)

    def add(self, chunk: bytes) -> None:
        if self.error:
            self.error += chunk[: _ERROR_BYTES - len(self.error)]
        else:
            seen = (self.head + self.tail)[-32:] + chunk  # A phrase may span two reads.
            places = [place for place in map(seen.find, _PRINTED_ERRORS) if place >= 0]
            if places:
                self.error = seen[min(places) :][:_ERROR_BYTES]
        room = KEPT_BYTES - len(self.head)
        self.head += chunk[:room]
        self.tail = (self.tail + chunk[room:][-KEPT_BYTES:])[-KEPT_BYTES:]
        self.size += len(chunk)

    def text(self) -> str:
        left_out = self.size - len(self.head) - len(self.tail)
        gap = f"\n[... {left_out:,} bytes left out ...]\n".encode() if left_out else b""
        return folded((self.head + gap + self.tail).decode(errors="replace"))


def folded(text: str) -> str:
    """Of a progress bar, its last state. Of a traceback that each worker printed, one copy."""
    text = re.sub(r"\x1b\[[\d;]*[AKm]", "", text)
    lines = (line.rstrip("\r ").rpartition("\r")[2] for line in text.split("\n"))
    kept: list[str] = []
    for line in lines:
        bar = _BAR.search(line)
        while bar and kept and (not kept[-1] or _BAR.search(kept[-1])):
            kept.pop()
        kept.append(line)
    seen: set[str] = set()

    def once(traceback: re.Match[str]) -> str:
        repeated = traceback[0] in seen
        seen.add(traceback[0])
        return "[the same traceback again]" if repeated else traceback[0]

    return _TRACEBACK.sub(once, "\n".join(kept))
