"""Whether the other end of a pipe, a socket or a shared lock lies inside the job.

What cannot be traced is outside, since that only makes us wait.
"""

import functools
import os
import re
import socket
import struct
from contextlib import suppress

import psutil

from ..runtime import procfs, shm
from .job import Job, open_files

NETWORK = "an answer from"


class Channels:
    """A view of one moment."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.files = {pid: open_files(pid) for pid in job.pids}

    def outside(self, pid: int, descriptor: int) -> str:
        """What the descriptor leads to, in words. Nothing if only the job can use it."""
        file = self.files[pid].get(descriptor, "a closed descriptor")
        own = file not in self.job.given
        if file.startswith("pipe:"):
            return "" if own and len(self._modes(file)) > 1 else "a pipe to another program"
        if not file.startswith("socket:"):
            return "the terminal" if re.match("/dev/(pts|tty)", file) else file
        if (pid, descriptor) in self.connections:
            here, there = self.connections[pid, descriptor]
            if not there:
                return f"a client on port {here[1]}"
            inside = (there, here) in self.connections.values()
            return "" if inside else f"{NETWORK} {there[0]}:{there[1]}"
        peer = f"socket:[{_unix_peer(int(file[8:-1]))}]"
        return "" if own and self._modes(peer) else "a socket to another program"

    def _modes(self, file: str) -> set[int]:
        """How the job has it open. A pipe's two ends differ."""
        modes = set()
        for pid, files in self.files.items():
            for descriptor in (number for number, name in files.items() if name == file):
                with suppress(OSError):
                    modes.add(os.lstat(f"/proc/{pid}/fd/{descriptor}").st_mode)
        return modes

    @functools.cached_property
    def connections(self) -> dict[tuple[int, int], tuple[tuple[object, ...], tuple[object, ...]]]:
        """Each TCP socket's own address and its peer's, by process and descriptor."""
        found = {}
        for member in self.job.members:
            with suppress(psutil.Error):
                for link in member.net_connections("tcp"):
                    found[member.pid, link.fd] = _plain(link.laddr), _plain(link.raddr)
        return found


def _plain(address: tuple[str, int] | tuple[()]) -> tuple[object, ...]:
    return (address[0].removeprefix("::ffff:"), address[1]) if address else ()


def _unix_peer(inode: int) -> int | None:
    """Ask the kernel as `ss` does: see sock_diag(7)."""
    netlink_sock_diag, by_family, request, show_peer, peer_attribute = 4, 20, 1, 4, 2
    query = struct.pack("=BBHIIIq", socket.AF_UNIX, 0, 0, 0xFFFFFFFF, inode, show_peer, -1)
    header = struct.pack("=IHHII", 16 + len(query), by_family, request, 0, 0)
    with suppress(OSError, struct.error):
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, netlink_sock_diag) as kernel:
            kernel.settimeout(1)
            kernel.send(header + query)
            kind, attribute, peer = struct.unpack_from("=4xH26x2xHI", kernel.recv(4096))
        if (kind, attribute) == (by_family, peer_attribute):
            return int(peer)
    return None


def file_of_lock(pid: int, address: int) -> str:
    """The file through which another program can release this futex, as LMDB's writers do."""
    for line in procfs.read(pid, "maps").splitlines():
        span, rights, _, _, inode, *name = line.split(maxsplit=5)
        start, end = (int(bound, 16) for bound in span.split("-"))
        if start <= address < end:
            path = "".join(name)
            if rights.endswith("p") or path.startswith("/dev/zero"):
                return ""
            if not path.startswith(f"{shm.FOLDER}/sem."):
                return path
            # A semaphore is mapped under a name that it no longer has.
            names = (entry.path for entry in os.scandir(shm.FOLDER) if entry.inode() == int(inode))
            return next((name for name in names if "/sem.mp-" not in name), "")
    return "shared memory"
