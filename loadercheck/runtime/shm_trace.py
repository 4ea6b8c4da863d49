"""Noticing the files that this process's Python code makes in /dev/shm.

`watch` loads this file by itself into a user's job, so it imports only what Python always has.
"""

import os
import sys

FOLDER = "/dev/shm/"
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


def on_new_file(claim: "Callable[[str], None]") -> None:
    """Call `claim` with each such path, just before the file is made."""

    def creating(path: "Any") -> None:
        if isinstance(path, (str, bytes, os.PathLike)):
            path = os.path.normpath(os.fsdecode(path))
            if path.startswith(FOLDER) and not os.path.lexists(path):
                claim(path)

    def audit(event: str, arguments: "tuple[Any, ...]") -> None:
        if event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT):
            creating(arguments[0])

    sys.addaudithook(audit)
    try:
        native = __import__("_posixshmem")
    except ImportError:
        return
    shm_open = native.shm_open

    def traced(path: str, flags: int, *args: "Any", **kwargs: "Any") -> "Any":
        if flags & os.O_CREAT:
            creating(FOLDER + path.lstrip("/"))
        return shm_open(path, flags, *args, **kwargs)

    native.shm_open = traced  # type: ignore[attr-defined]  # shm_open raises no audit event.
