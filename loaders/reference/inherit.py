"""What a worker gets from its parent: the job, open files and a lifeline."""

from __future__ import annotations

import fcntl
import gc
import io
import os
import pickle
import select
import signal
import stat
import warnings
import weakref
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from itertools import compress, repeat
from multiprocessing import reduction
from typing import Any

from .errors import add_note
from .generators import global_generators
from .job import Job
from .memory import anonymous_file, consume_file

_F_SETSIG = 10
_UPDATES = io.FileIO, io.BufferedRandom
# A search of the heap is slow, so we keep what it found, and which files it was for.
_objects: weakref.WeakSet[Any] = weakref.WeakSet()
_searched_for: dict[int, tuple[int, int]] = {}
_ON_CREATING = os.O_NOFOLLOW | os.O_TMPFILE


class JobTransfer(ExitStack):
    """Carries the job. A forked worker inherits it; any other gets a pickle in a file.

    multiprocessing would unpickle it before the worker could report an error, and would wait for
    ever to write a large one to a worker that died on starting.
    """

    def __init__(self, job: Job | None, file: Any = None) -> None:
        super().__init__()
        self._job, self._file = job, file

    def __reduce__(self) -> tuple[Any, ...]:
        # Locks and shared values let themselves be pickled only now, while a process is started.
        file = io.BytesIO()
        pickler = _JobPickler(file, pickle.HIGHEST_PROTOCOL)
        # The memo keeps temporaries alive. torch.Generator makes one, and passes its descriptor.
        self.callback(pickler.clear_memo)
        try:
            pickler.dump(self._job)
        except Exception as error:
            add_note(error, "the dataset, collate_fn and worker_init_fn must pickle, unless forked")
            raise
        fd = anonymous_file(file.getvalue())
        self.callback(os.close, fd)
        return JobTransfer, (None, reduction.DupFd(fd))

    def open(self) -> Job:
        return self._job or pickle.loads(consume_file(self._file.detach()))


class _JobPickler(reduction.ForkingPickler):
    """A transform such as `np.random.rand` must draw from the worker's generator, not a copy."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._places = {id(each): place for place, each in enumerate(global_generators())}

    def reducer_override(self, value: object) -> Any:
        place = self._places.get(id(value))
        return NotImplemented if place is None else (_global_generator, (place, type(value)))


def _global_generator(place: int, kind: type) -> Any:
    """`kind` is passed so that unpickling it imports the generator's library."""
    return global_generators()[place]


def readable_files() -> dict[int, tuple[int, int, Any]]:
    """Map the descriptor of each file to reopen to its inode, its offset and any writable object.

    The parent does this before it forks, since it may have read on before the worker starts.
    """
    files, updated = {}, {}
    for fd in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):  # The listing's own descriptor is closed by now.
            status, flags = os.fstat(fd), fcntl.fcntl(fd, fcntl.F_GETFL)
            if stat.S_ISREG(status.st_mode) and flags & os.O_ACCMODE == os.O_RDONLY:
                files[fd] = (status.st_ino, os.lseek(fd, 0, os.SEEK_CUR), None)
            elif stat.S_ISREG(status.st_mode) and flags & os.O_RDWR and fd > 2:
                updated[fd] = status.st_ino, status.st_ctime_ns
    # A file that is open for update needs its object, through which `reopen` can see a write.
    unknown = {fd: updated[fd] for fd in updated.keys() - _open_objects().keys()}
    if not unknown.items() <= _searched_for.items():
        objects = gc.get_objects()
        _objects.update(compress(objects, map(issubclass, map(type, objects), repeat(_UPDATES))))
        _searched_for.update(unknown)
    for fd, file in _open_objects().items():
        if fd in updated:
            file.flush()
            files[fd] = (updated[fd][0], os.lseek(fd, 0, os.SEEK_CUR), getattr(file, "raw", file))
    return files


def _open_objects() -> dict[int, Any]:
    found = {}
    for file in sorted(_objects, key=lambda file: hasattr(file, "raw")):  # A buffer comes last.
        with suppress(ValueError):  # It is closed or detached.
            found[file.fileno()] = file
    return found


def reopen(files: dict[int, tuple[int, int, Any]]) -> None:
    """Give each descriptor an offset of its own, unknown to the objects that use it."""
    for fd, (inode, offset, writable) in files.items():
        path = f"/proc/self/fd/{fd}"
        try:
            if os.stat(path).st_ino != inode:
                continue
            private = os.open(path, fcntl.fcntl(fd, fcntl.F_GETFL) & ~_ON_CREATING)
        except FileNotFoundError:  # Another thread closed it before the fork.
            continue
        except OSError as error:
            message = f"workers share an offset in {os.readlink(path)}: {error.strerror}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
            continue
        if writable is not None:
            writable.write = partial(_first_write, writable, os.dup(fd), offset)
        os.lseek(private, offset, os.SEEK_SET)
        os.dup2(private, fd, os.get_inheritable(fd))
        os.close(private)


def _first_write(file: Any, shared: int, offset: int, data: Any) -> Any:
    """A worker that writes without having moved is logging, and needs the shared offset back."""
    del file.write
    if file.tell() == offset:
        os.dup2(shared, file.fileno(), os.get_inheritable(file.fileno()))
    return file.write(data)


def die_when_closed(fd: int) -> None:
    """Have the kernel kill this process when the other end of the socket `fd` closes.

    This needs no thread, so it works while native code holds the GIL. PR_SET_PDEATHSIG would
    fire when the forking thread ended, and under forkserver would watch the wrong process.
    """
    fcntl.fcntl(fd, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(fd, _F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(fd, fcntl.F_SETFL, fcntl.fcntl(fd, fcntl.F_GETFL) | os.O_ASYNC)
    closed_already = select.poll()
    closed_already.register(fd, select.POLLIN)
    if closed_already.poll(0):
        os._exit(1)


def start_helpers(method: str) -> None:
    """Start multiprocessing's own processes now. They must not inherit a blocked SIGINT."""
    helper = {"spawn": "resource_tracker", "forkserver": "forkserver"}.get(method)
    if helper is not None:
        import_module(f"multiprocessing.{helper}").ensure_running()
