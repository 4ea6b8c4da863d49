"""Processes as /proc shows them. A backend's environment has no psutil."""

from __future__ import annotations

import functools
import os
import re
from typing import Collection, Iterable

# These serve multiprocessing as a whole and live as long as their parent: they are no workers.
_SERVICES = ("multiprocessing.resource_tracker", "multiprocessing.forkserver")
STATE, PARENT, GROUP, STARTED = 0, 1, 2, 19  # Places in what `stat` returns.


def read(pid: int, name: str) -> str:
    """A file under /proc/PID, or nothing if the process has gone."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def status(pid: int, name: str = "status") -> dict[str, str]:
    pairs = (line.partition(":") for line in read(pid, name).splitlines())
    return {key: value.strip() for key, _, value in pairs}


def stat(pid: int, name: str = "stat") -> list[str]:
    """The fields that follow the command's name. Far cheaper to read than `status`."""
    return read(pid, name).rpartition(")")[2].split()


def size(fields: dict[str, str], key: str) -> int:
    return int(fields.get(key, "0 kB").split()[0]) * 1024


def resident(pid: int) -> tuple[int, int]:
    """Private and shared bytes. gVisor does not tell them apart."""
    fields = status(pid)
    return size(fields, "RssAnon" if "RssAnon" in fields else "VmRSS"), size(fields, "RssShmem")


def mapped(pid: int) -> dict[str, int]:
    """The bytes of each kind in all mappings. gVisor and old kernels do not add them up for us."""
    totals: dict[str, int] = {}
    text = read(pid, "smaps_rollup") or read(pid, "smaps")
    for key, kib in re.findall(r"^(\w+): +(\d+) kB$", text, re.M):
        totals[key] = totals.get(key, 0) + int(kib) * 1024
    return totals


def tree_memory(pids: Iterable[int], in_shm_files: int = 0, reread_above: int | None = None) -> int:
    """The PSS of a process tree, less its mapped files.

    A library's share of PSS moves whenever an unrelated process maps it, and the kernel can
    drop those pages at any time. A total over `reread_above` is confirmed by a second reading.
    """
    shares = {pid: _shares(pid) for pid in pids}
    if reread_above is not None and _total(shares.values(), in_shm_files) > reread_above:
        # A process that exits after its reading leaves its pages to those that are read later,
        # which counts them twice. By a second reading it has gone.
        shares = {pid: min(first, _shares(pid), key=sum) for pid, first in shares.items()}
    return _total(shares.values(), in_shm_files)


def share_of_template(pid: int, processes: int) -> int:
    """What a tree of so many processes would have in PSS, had it not been forked from this one.

    That is the template's share of the pages that it still has in common with them.
    """
    fields = mapped(pid)
    own = fields.get("Pss_Anon", fields.get("Pss", 0))
    # Both are lower bounds. The first is exact, except while newly installed files are not yet on
    # disk. The second is exact for pages that every process has.
    in_common = own - fields.get("Private_Dirty", 0)
    return max(in_common, (fields.get("Anonymous", 0) - own) // max(processes, 1), 0)


def _shares(pid: int) -> tuple[int, int]:
    fields = mapped(pid)
    if "Pss" not in fields:
        return resident(pid)
    return fields.get("Pss_Anon", fields["Pss"]), fields.get("Pss_Shmem", 0)


def _total(shares: Collection[tuple[int, int]], in_shm_files: int) -> int:
    private, shared = sum(one[0] for one in shares), sum(one[1] for one in shares)
    return private + max(shared, in_shm_files)


def alive(pid: int) -> bool:
    return state(pid) not in "XZ"


def state(pid: int) -> str:
    """As `ps` shows it: R, S, D, T, Z, or X if the process has gone."""
    return (stat(pid) or ["X"])[STATE]


def threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def runnable_threads(pid: int) -> set[str]:
    """Those that run, or would if they had a core or their disk answered."""
    states = {one: read(pid, f"task/{one}/stat").rpartition(") ")[2][:1] for one in threads(pid)}
    return {thread for thread, state in states.items() if state in ("R", "D")}


def command(pid: int) -> str:
    return read(pid, "cmdline").replace("\0", " ").strip()


def _processes() -> list[tuple[int, int]]:
    """Each one's id, and an inode number that tells it from a later process with that id."""
    with os.scandir("/proc") as entries:
        return [(int(entry.name), entry.inode()) for entry in entries if entry.name.isdigit()]


@functools.lru_cache(maxsize=None)
def _start_times() -> dict[tuple[int, int], int]:
    """Read only once, so that it is no growth to a leak measurement."""
    fields = {process: stat(process[0]) for process in _processes()}
    return {process: int(found[STARTED]) for process, found in fields.items() if found}


def descendants(root: int) -> list[int]:
    """Every process below `root`, parents first, zombies included."""
    if not (of_root := stat(root)):
        return []
    since, started = int(of_root[STARTED]), _start_times()
    children: dict[int, list[int]] = {}
    for process in _processes():
        # Most of a machine's processes are older than the root, and need not be read again.
        if started.get(process, since) >= since and (fields := stat(process[0])):
            children.setdefault(int(fields[PARENT]), []).append(process[0])
    found = list(children.get(root, ()))
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found


def workers_below(root: int) -> list[int]:
    return [pid for pid in descendants(root) if alive(pid) and not is_service(pid)]


def is_service(pid: int) -> bool:
    line = command(pid)
    # A fork server's children keep its command line, and they are workers.
    if not any(service in line for service in _SERVICES):
        return False
    return command(int(status(pid).get("PPid", 0))) != line
