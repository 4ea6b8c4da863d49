"""The system call in which a thread waits, and whether it will wake up by itself."""

import ctypes
import platform
from typing import NamedTuple

from ..runtime import procfs

# Each system call that can wait, with its number on x86_64 and on aarch64.
_NUMBERS = {
    "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115),
    "restart_syscall": (219, 128),  # A timed wait that a signal has interrupted.
    "futex": (202, 98),
    "ppoll": (271, 73),
    "pselect6": (270, 72),
    "epoll_pwait": (281, 22),
    "select": (23, None),
    "poll": (7, None),
    "epoll_wait": (232, None),
    "read": (0, 63),
    "write": (1, 64),
    "recvfrom": (45, 207),
    "recvmsg": (47, 212),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "wait4": (61, 260),
    "waitid": (247, 95),
    "flock": (73, 32),
    "fcntl": (72, 25),
}
_COLUMN = {"x86_64": 0, "aarch64": 1}.get(platform.machine())
_NAMES = {} if _COLUMN is None else {row[_COLUMN]: name for name, row in _NUMBERS.items()}
# Which argument is the timeout.
_AS_POINTER = {"futex": 3, "ppoll": 2, "pselect6": 4, "select": 4}
_AS_MILLISECONDS = {"epoll_pwait": 3, "poll": 2, "epoll_wait": 3}
UNKNOWN, RUNNING = "unknown", "running"


class Call(NamedTuple):
    name: str  # Empty for one that is not listed above.
    arguments: tuple[int, ...] = ()

    @property
    def is_timed(self) -> bool:
        if self.name in _AS_POINTER:
            return self.arguments[_AS_POINTER[self.name]] != 0
        if self.name in _AS_MILLISECONDS:
            return ctypes.c_int(self.arguments[_AS_MILLISECONDS[self.name]]).value > 0
        # Where the kernel does not say, to wait longer blames nobody.
        return self.name in ("nanosleep", "clock_nanosleep", "restart_syscall", UNKNOWN)


def call_of(pid: int, thread: str) -> Call:
    words = procfs.read(pid, f"task/{thread}/syscall").split()
    if not words or not _NAMES:
        return Call(UNKNOWN)
    if not words[0].isdigit():
        return Call(RUNNING)
    return Call(_NAMES.get(int(words[0]), ""), tuple(int(word, 16) for word in words[1:7]))


def wakeups(pid: int, thread: str) -> str:
    """A count that changes whenever the thread wakes."""
    return procfs.status(pid, f"task/{thread}/status").get("voluntary_ctxt_switches", "")


def timed_waits(pid: int) -> set[tuple[str, str]]:
    """Each thread that is in one, with its count of wake-ups."""
    timed = (thread for thread in procfs.threads(pid) if call_of(pid, thread).is_timed)
    return {(thread, wakeups(pid, thread)) for thread in timed}
