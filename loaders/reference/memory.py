"""Shared memory that has no name, takes no room in /dev/shm, and is mapped without a descriptor."""

from __future__ import annotations

import ctypes
import mmap
import os
from contextlib import suppress
from typing import Any

import numpy as np

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
_libc.mremap.restype = ctypes.c_ssize_t
_libc.mremap.argtypes = [ctypes.c_void_p, *[ctypes.c_size_t] * 2, ctypes.c_int, ctypes.c_void_p]
_MFD_CLOEXEC = 1
_MREMAP_TO_ADDRESS = 3  # MREMAP_MAYMOVE | MREMAP_FIXED
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def _checked(result: int, action: str) -> int:
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"cannot {action} shared memory: {os.strerror(code)}")
    return result


def anonymous_file(content: bytes = b"") -> int:
    """Return the descriptor of a file in memory, which goes when its last user does."""
    # Not os.memfd_create: portable builds of Python are made without it.
    fd = _checked(_libc.memfd_create(b"loader", _MFD_CLOEXEC), "create")
    try:
        with open(fd, "wb", closefd=False) as file:
            file.write(content)
    except BaseException:
        os.close(fd)
        raise
    return fd


def consume_file(fd: int) -> bytes:
    """Read the whole of an anonymous file, and close it."""
    with open(fd, "rb") as file:
        file.seek(0)
        return file.read()


def keep_freed_memory() -> None:
    """Stop glibc from returning a batch's memory to the kernel only to fault it in again."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        _libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)


class Mapping:
    """A whole file, mapped. `mmap.mmap` would keep a descriptor for as long as it lived."""

    size = used = 0

    def __init__(self, fd: int, flags: int = mmap.MAP_SHARED) -> None:
        size, access = os.fstat(fd).st_size, mmap.PROT_READ | mmap.PROT_WRITE
        self.address = _checked(_libc.mmap(None, size, access, flags, fd, 0), "map")
        self.size = size
        self._unmap = _libc.munmap  # The module's names may be gone when __del__ runs.

    def __del__(self) -> None:
        if self.size:
            self._unmap(self.address, self.size)


class DetachableMapping(Mapping):
    """A shared mapping that can become a private one, in place and without a copy."""

    def __init__(self, fd: int) -> None:
        super().__init__(fd)
        # Made now, while there is a descriptor. It costs no memory until it is used.
        self._spare = [Mapping(fd, mmap.MAP_PRIVATE)]

    @property
    def shared(self) -> bool:
        return bool(self._spare)

    def detach(self) -> None:
        """Keep later writes to this process. Nobody may write to the file afterwards."""
        with suppress(IndexError):  # It is private already.
            spare = self._spare.pop()
            size, spare.size = spare.size, 0
            moved = _libc.mremap(spare.address, size, size, _MREMAP_TO_ADDRESS, self.address)
            _checked(moved, "detach")


class Window:
    """The base of every array that looks into a mapping. It lives until the last of them goes."""

    def __init__(self, mapping: Mapping) -> None:
        self.mapping = mapping
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (mapping.size,),
            "data": (mapping.address, False),
        }

    def array(self) -> Any:
        return np.asarray(self)
