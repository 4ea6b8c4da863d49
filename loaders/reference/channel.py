"""Whole messages between the parent and one worker."""

from __future__ import annotations

import os
import pickle
import socket
import struct
from collections import deque
from contextlib import suppress
from typing import Any

from .memory import anonymous_file, consume_file

PACKET = 64 << 10
_FD = struct.Struct("i")
_SPILLED = b"*"  # No pickle is this short.
_ROOM_FOR_FDS = socket.CMSG_SPACE(2 * _FD.size)
# As plain numbers, because arithmetic on the enums would cost more than the system call.
_TRUNCATED, _CLOEXEC = int(socket.MSG_CTRUNC), int(socket.MSG_CMSG_CLOEXEC)
_NO_SIGNAL = int(socket.MSG_NOSIGNAL)


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """A packet arrives whole or not at all, so a dying worker never leaves half a message."""
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


class Channel:
    """One end of a socket pair. The parent's does not block, so the two can never deadlock."""

    def __init__(self, end: socket.socket, blocking: bool) -> None:
        self.socket = end
        end.setblocking(blocking)
        self.unsent: deque[tuple[bytes, int | None]] = deque()

    def send(self, message: object, fd: int | None = None) -> None:
        """Send `message` and a copy of `fd`, or keep them for `flush` if there is no room."""
        self.unsent.append((pickle.dumps(message, pickle.HIGHEST_PROTOCOL), fd))
        self.flush()

    def flush(self) -> None:
        while self.unsent:
            data, fd = self.unsent[0]
            try:
                if fd is None and len(data) <= PACKET:
                    self.socket.send(data, _NO_SIGNAL)
                else:
                    self._send_with_files(data, [] if fd is None else [fd])
            except BlockingIOError:
                return
            self.unsent.popleft()

    def _send_with_files(self, data: bytes, fds: list[int]) -> None:
        spilled = len(data) > PACKET
        if spilled:
            fds.append(anonymous_file(data))
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, _FD.pack(each)) for each in fds]
        try:
            self.socket.sendmsg([_SPILLED if spilled else data], rights, _NO_SIGNAL)
        finally:
            if spilled:
                os.close(fds[-1])

    def receive(self) -> tuple[Any, int | None]:
        """Return a message and the descriptor that came with it. EOFError means nobody is there."""
        try:
            data, rights, flags, _ = self.socket.recvmsg(PACKET, _ROOM_FOR_FDS, _CLOEXEC)
        except ConnectionResetError:
            # The peer left messages unread. Linux says so once, ahead of what the peer had sent.
            return self.receive()
        if not data:
            raise EOFError
        if not rights and not flags & _TRUNCATED:
            return pickle.loads(data), None
        fds = [fd for _, _, packed in rights for (fd,) in _FD.iter_unpack(packed)]
        if flags & _TRUNCATED:
            for fd in fds:
                os.close(fd)
            raise OSError("cannot receive a batch: this process has too many open files")
        if data == _SPILLED:
            data = consume_file(fds.pop())
        return pickle.loads(data), fds[0] if fds else None

    def hang_up(self) -> None:
        """End the conversation, whoever else has inherited the socket."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
