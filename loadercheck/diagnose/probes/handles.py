"""Which of the training process's open files and connections a forked worker uses."""

from __future__ import annotations

import os
import select
import socket
import stat
import threading
from contextlib import suppress
from typing import Dict

from loadercheck.runtime import procfs

from .culprits import holders_of_descriptors
from .reader import Reader, for_a_while

Handles = Dict[int, str]  # What each descriptor leads to.


def _descriptors() -> list[int]:
    return [number for number in map(int, os.listdir("/proc/self/fd")) if number > 2]


def _offset(pid: int, descriptor: int) -> str:
    return procfs.status(pid, f"fdinfo/{descriptor}").get("pos", "")


def readable_files() -> Handles:
    files = {}
    for descriptor in _descriptors():
        flags = int(procfs.status(os.getpid(), f"fdinfo/{descriptor}").get("flags", "1"), 8)
        link = f"/proc/self/fd/{descriptor}"
        if flags & (os.O_WRONLY | os.O_APPEND) or not os.path.isfile(link):
            continue
        # torch holds a descriptor for each tensor in shared memory, and only maps it.
        if not (path := os.readlink(link)).startswith("/dev/shm/torch_"):
            files[descriptor] = path
    return files


def connections() -> Handles:
    found = {}
    for descriptor in _descriptors():
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                blocking = os.get_blocking(descriptor)
                with socket.socket(fileno=os.dup(descriptor)) as copy:
                    os.set_blocking(descriptor, blocking)  # A default timeout would change it.
                    if copy.type == socket.SOCK_STREAM and (peer := copy.getpeername()):
                        found[descriptor] = (
                            peer if isinstance(peer, str) else f"{peer[0]}:{peer[1]}"
                        )
    return found


def _tap(descriptor: int, written: list[int]) -> None:
    """Put a socket of ours in a connection's place, in this worker alone.

    So a request is seen, and cannot garble the real connection.
    """
    ours, theirs = socket.socketpair()
    theirs.setblocking(os.get_blocking(descriptor))
    os.dup2(theirs.fileno(), descriptor)
    theirs.close()

    def listen() -> None:
        with ours:
            select.select([ours], [], [])
            if ours.recv(1):
                written.append(descriptor)

    threading.Thread(target=listen, daemon=True).start()


def used_by_reading(
    parent: int, files: list[int], sockets: list[int], reader: Reader, number: int
) -> list[tuple[int, str]]:
    """Each descriptor that a read used, with its holder."""
    if os.getpid() == parent:
        return []
    start = {descriptor: _offset(parent, descriptor) for descriptor in files}
    holders = holders_of_descriptors(reader)
    written: list[int] = []
    for descriptor in set(sockets) & connections().keys():
        _tap(descriptor, written)

    def used() -> list[int]:
        return written + [one for one in start if _offset(parent, one) != start[one]]

    with suppress(Exception):  # Errors are another check's, and a tapped connection makes some.
        for _ in for_a_while(zip(range(256), reader.samples()), 2):
            if used():
                break
    return [(descriptor, holders.get(descriptor, "")) for descriptor in used()]
