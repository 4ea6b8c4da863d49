"""What idle threads wait for, and so whether they may wake up by themselves."""

import ctypes
import platform
import re

import psutil

from ..runtime import procfs

_ALWAYS, _POINTER, _MILLISECONDS = range(3)
# Each system call that can wait: how it takes its timeout, and as which argument.
_CALLS = {
    "nanosleep": (_ALWAYS, 0),
    "clock_nanosleep": (_ALWAYS, 0),
    "restart_syscall": (_ALWAYS, 0),  # A timed wait that a signal has interrupted.
    "futex": (_POINTER, 3),
    "ppoll": (_POINTER, 2),
    "pselect6": (_POINTER, 4),
    "epoll_pwait": (_MILLISECONDS, 3),
    "select": (_POINTER, 4),
    "poll": (_MILLISECONDS, 2),
    "epoll_wait": (_MILLISECONDS, 3),
}
_NUMBERS = {
    "x86_64": (35, 230, 219, 202, 271, 270, 281, 23, 7, 232),
    "aarch64": (101, 115, 128, 98, 73, 72, 22),  # It does not have the last three.
}
# ioctl, read, recvfrom, recvmsg, connect, accept and accept4.
_BLOCKING = {"x86_64": (16, 0, 45, 47, 42, 43, 288), "aarch64": (29, 63, 207, 212, 203, 202, 242)}
_LOOPBACK = re.compile(r"(::ffff:)?127\.|::1$")
_BY_NUMBER = dict(zip(_NUMBERS.get(platform.machine(), ()), _CALLS.values(), strict=False))


def timed_waits(pid: int) -> set[tuple[str, str]]:
    """Each such thread, with a count that changes whenever it wakes."""
    return {
        (thread, procfs.status(pid, f"task/{thread}/status").get("voluntary_ctxt_switches", ""))
        for thread in procfs.threads(pid)
        if _is_timed(procfs.read(pid, f"task/{thread}/syscall").split())
    }


def _is_timed(call: list[str]) -> bool:
    if not call or not _BY_NUMBER:
        return True  # The kernel does not say, and to wait longer blames nobody.
    if not call[0].isdigit() or int(call[0]) not in _BY_NUMBER:
        return False
    kind, place = _BY_NUMBER[int(call[0])]
    argument = int(call[1 + place], 16)
    if kind == _MILLISECONDS:
        return ctypes.c_int(argument).value > 0
    return kind == _ALWAYS or argument != 0


def is_resting(pid: int) -> bool:
    """Whether a process may be waiting for the clock, the keyboard, a device or the network."""
    call = procfs.read(pid, "syscall").split()  # That of its main thread.
    if not call or not _BY_NUMBER:
        return procfs.alive(pid)
    try:
        connections = psutil.Process(pid).net_connections("tcp")
    except psutil.Error:
        return False
    # Another machine may still be starting, and the ways to wait for one are many.
    if any(one.raddr and not _LOOPBACK.match(one.raddr.ip) for one in connections):
        return True
    if not call[0].isdigit():
        return False
    number, first = int(call[0]), int(call[1], 16)
    name = dict(zip(_NUMBERS[platform.machine()], _CALLS, strict=False)).get(number, "")
    ioctl, *reads = _BLOCKING[platform.machine()]
    # Before Python 3.11, time.sleep() is a select() on nothing.
    if name.endswith("nanosleep") or ("select" in name and not first) or number == ioctl:
        return True
    return number in reads and first in (0, *(one.fd for one in connections))
