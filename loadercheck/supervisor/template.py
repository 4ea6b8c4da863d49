"""The supervisor's side of child/template.py."""

import socket
from contextlib import suppress
from dataclasses import dataclass

from .output import Output

_FORK_SECONDS = 180


@dataclass
class Template:
    pid: int
    requests: socket.socket
    output: Output  # What the imports printed, with which every cell's output begins.

    def fork(self) -> int:
        """The id of a new cell, which is our own child by now."""
        self.requests.settimeout(_FORK_SECONDS)
        with suppress(BrokenPipeError):  # Then there is no answer either.
            self.requests.sendall(b".")
        if not (answer := self.requests.recv(32)):
            raise ConnectionError("the template process has ended")
        return int(answer)
