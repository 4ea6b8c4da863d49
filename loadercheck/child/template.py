"""A process that imports a backend once, and is then forked for each of its cells.

It talks to the supervisor on its standard input: a byte asks for a cell, and the answer is the
process id. Each cell has its folder at the same path, so what a library has worked out from HOME
and TMPDIR stays true.
"""

from __future__ import annotations

import gc
import importlib
import os
import stat

from loadercheck.fixtures.ranks import reseed

from ..runtime import cell, imports, procfs, shm
from ..runtime.lifetime import die_with_parent

# Arrow's allocator starts this one. It only trims the heap, and jemalloc handles a fork.
_HARMLESS_THREADS = {"jemalloc_bg_thd"}
# Many cells would import these. None has any effect on how a library behaves.
_OFTEN_USED = (
    *("loadercheck.fixtures." + name for name in ("epochs", "faults", "leaks", "scenarios")),
    *("multiprocessing." + name for name in ("popen_fork", "queues", "synchronize")),
)


def warm_up(adapter: str) -> None:
    """Returns in each cell. If this process cannot be forked, it goes on as the only one."""
    before = _descriptors()
    for name in _OFTEN_USED:
        importlib.import_module(name)
    may_share = getattr(imports.resolve(adapter), "shares_imports", False)
    if not _would_lose_anything() and (may_share or not _would_share_anything(before)):
        _serve()
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)


def _descriptors() -> set[int]:
    """Those that are open on anything but a device such as /dev/urandom."""
    paths = {int(name): f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")}
    return {
        number
        for number, path in paths.items()
        if os.path.exists(path) and not stat.S_ISCHR(os.stat(path).st_mode)
    }


def _would_lose_anything() -> bool:
    """A fork has none of the threads and processes that the imports started."""
    pid = os.getpid()
    others = set(procfs.threads(pid)) - {str(pid)}
    threads = {procfs.read(pid, f"task/{thread}/comm").strip() for thread in others}
    return bool(threads - _HARMLESS_THREADS or procfs.descendants(pid) or shm.own_files())


def _would_share_anything(descriptors_before: set[int]) -> bool:
    has_shared_memory = " rw-s " in procfs.read(os.getpid(), "maps")
    return has_shared_memory or bool(_descriptors() - descriptors_before)


def _serve() -> None:
    """Returns in each cell, and never in the template."""
    # Or each cell's collector would copy the library's pages, at the latest when it exits.
    gc.freeze()
    cell.emit("template")
    while os.read(0, 1):
        if _fork_for_supervisor():
            os.setsid()
            die_with_parent()
            cell.settings.cache_clear()
            reseed()
            return
    os._exit(0)


def _fork_for_supervisor() -> bool:
    """True in the new process. It loses its parent, so that the supervisor adopts it."""
    adopted, still_ours = os.pipe()
    if between := os.fork():
        os.waitpid(between, 0)
    elif os.fork():
        os._exit(0)
    os.close(still_ours)
    if not between:
        os.read(adopted, 1)  # The pipe ends once the template has seen our parent go.
        os.write(0, b"%d" % os.getpid())
    os.close(adopted)
    return not between
