"""The cores and memory that this process may use. In a container they are less than the host's."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

from ..runtime import procfs

CGROUPS = Path("/sys/fs/cgroup")


def cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if psutil.LINUX else os.cpu_count() or 1]
    for group in _groups("cpu"):
        words = _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if words and words[0].isdigit():
            limits.append(math.ceil(int(words[0]) / int(words[1])))
    return min(limits)


def total_memory() -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _memory_limits())])


def available_memory() -> int:
    room = (max(limit - used, 0) for limit, used in _memory_limits())
    return min([psutil.virtual_memory().available, *room])


def _memory_limits() -> Iterator[tuple[int, int]]:
    """Each limit, with what is used of it. Cached files give way, so they do not count."""
    for group in _groups("memory"):
        limit, stat = (
            _words(group, "memory.max", "memory.limit_in_bytes"),
            _words(group, "memory.stat"),
        )
        if limit and limit[0].isdigit():
            counts = dict(zip(stat[::2], stat[1::2], strict=True))
            yield int(limit[0]), int(counts.get("anon", counts.get("total_rss", 0)))


def _groups(controller: str) -> Iterator[Path]:
    """Our control group and those above it, in versions 1 and 2. The lowest limit holds."""
    for line in procfs.read(os.getpid(), "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / folder for folder in (group, *group.parents))


def _words(group: Path, *names: str) -> list[str]:
    files = (group / name for name in names if os.access(group / name, os.R_OK))
    return [word for file in files for word in file.read_text().split()]
