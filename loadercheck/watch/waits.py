"""What a thread waits for, worked out from its system call."""

import os
import re
import struct
import time
from typing import Literal, NamedTuple

from ..runtime import procfs
from ..supervisor import waits
from .channels import Channels, file_of_lock

_FUTEX_PRIVATE, _FUTEX_REALTIME, _FUTEX_COMMAND, _FUTEX_WAIT_UNTIL = 128, 256, 127, 9
_ON_ONE_DESCRIPTOR = ("read", "write", "recvfrom", "recvmsg", "sendto", "sendmsg")


class Wait(NamedTuple):
    # Only a thread of the same process can release a `lock`. Any process of the job can end a
    # wait that is `inside`: on a pipe or socket between them, on their semaphore, or for a child.
    kind: Literal["running", "sleep", "lock", "inside", "outside"]
    timed: bool = False
    seconds_left: float | None = None  # At most. None if it is not timed, or we cannot tell.
    what: str = ""  # For `outside`, in words.


def of(pid: int, thread: str, channels: Channels) -> Wait:
    state = procfs.read(pid, f"task/{thread}/stat").rpartition(") ")[2][:1]
    if state in ("T", "t"):
        return Wait("outside", what="a signal to continue")
    call = waits.call_of(pid, thread)
    if state in ("R", "D") or call.name == waits.RUNNING:
        return Wait("running")
    try:
        return _meaning(pid, call, channels)
    except (OSError, OverflowError, struct.error):  # It has moved on, or may not be read.
        return Wait("outside", call.is_timed, what="something that we cannot see")


def _meaning(pid: int, call: waits.Call, channels: Channels) -> Wait:
    name, arguments, timed = call.name, call.arguments, call.is_timed
    if name == "clock_nanosleep":
        clock = arguments[0] if arguments[1] else None
        return Wait("sleep", True, _seconds_left(pid, arguments[2], clock))
    # Before Python 3.11, time.sleep() is a select() on nothing.
    if name in ("nanosleep", "restart_syscall") or ("select" in name and not arguments[0]):
        return Wait("sleep", True)
    if name == "futex":
        return _on_a_futex(pid, call, channels)
    if name in ("wait4", "waitid"):
        return Wait("inside")
    if name in ("flock", "fcntl"):
        return Wait("outside", what=f"a lock on {channels.files[pid].get(arguments[0])}")
    descriptors = _descriptors(pid, call)
    if not descriptors:
        return Wait("outside", timed, what="something that we cannot see")
    outside = next(filter(None, (channels.outside(pid, number) for number in descriptors)), "")
    seconds = arguments[2] / 1000 if timed and name == "poll" else None
    return Wait("outside" if outside else "inside", timed, seconds, outside)


def _on_a_futex(pid: int, call: waits.Call, channels: Channels) -> Wait:
    address, operation, _, timeout, *_ = call.arguments
    clock = None
    if operation & _FUTEX_COMMAND == _FUTEX_WAIT_UNTIL:
        clock = time.CLOCK_REALTIME if operation & _FUTEX_REALTIME else time.CLOCK_MONOTONIC
    seconds = _seconds_left(pid, timeout, clock) if timeout else None
    if operation & _FUTEX_PRIVATE:
        return Wait("lock", call.is_timed, seconds)
    if file := file_of_lock(pid, address):
        return Wait("outside", call.is_timed, seconds, f"a lock in {file}")
    return Wait("inside", call.is_timed, seconds)


def _descriptors(pid: int, call: waits.Call) -> list[int]:
    if call.name in _ON_ONE_DESCRIPTOR:
        return [call.arguments[0]]
    if call.name in ("poll", "ppoll"):
        entries = _memory(pid, call.arguments[0], 8 * min(call.arguments[1], 4096))
        return [descriptor for descriptor, _ in struct.iter_unpack("iI", entries)]
    if call.name.startswith("epoll"):
        entries_text = procfs.read(pid, f"fdinfo/{call.arguments[0]}")
        return list(map(int, re.findall(r"^tfd: +(\d+)", entries_text, re.M)))
    return []


def _seconds_left(pid: int, timespec: int, clock: int | None) -> float:
    """clock: the one on which the time is a deadline. With none, it is a duration."""
    seconds, nanoseconds = struct.unpack("qq", _memory(pid, timespec, 16))
    return float(seconds + nanoseconds / 1e9 - (0 if clock is None else time.clock_gettime(clock)))


def _memory(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
