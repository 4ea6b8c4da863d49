"""A process that the supervisor has started: a cell, or a template for many."""

import socket
from contextlib import suppress
from dataclasses import dataclass

from .folder import Folder

_FORK_SECONDS = 180


@dataclass
class Child:
    pid: int
    folder: Folder
    pipe: int  # Of its output.
    requests: socket.socket  # To child/template.py.

    def fork(self) -> int:
        """Ask a template for a new cell. Returns its id: it is our own child by now."""
        self.requests.settimeout(_FORK_SECONDS)
        with suppress(BrokenPipeError):  # Then there is no answer either.
            self.requests.sendall(b".")
        if not (answer := self.requests.recv(32)):
            raise ConnectionError("the template process has ended")
        return int(answer)
