"""Show where environments are cached and how large they are, or remove them."""

import argparse
import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..environments import cache
from ..report.text import columns
from ..usage import UsageError, unknown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", metavar="NAME", action="append", help="remove one entry")
    parser.add_argument("--clear", action="store_true", help="remove every entry")


def _files(folder: Path) -> dict[int, int]:
    """Sizes by inode, since environments share files through hard links."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_ino] = status.st_blocks * 512
    return sizes


def _size(files: dict[int, int]) -> str:
    return f"{sum(files.values()) / 1e6:9,.1f} MB"


def main(arguments: argparse.Namespace) -> int:
    entries = cache.entries()
    chosen = list(entries) if arguments.clear else list(dict.fromkeys(arguments.remove or []))
    for name in chosen:
        if name not in entries:
            raise UsageError(unknown("cache entry", name, entries))
    for name in chosen:
        try:
            with cache.lock(entries[name]):
                # First, so that a removal that is cut short does not pass for an environment.
                (entries[name] / cache.READY).unlink(missing_ok=True)
                shutil.rmtree(entries.pop(name))
        except OSError as error:
            raise UsageError(f"cannot remove {name}: {error}") from None
        print(f"removed {name}")
    rows = []
    everything: dict[int, int] = {}
    for name, path in entries.items():
        files = _files(path)
        everything |= files
        rows.append([_size(files), name])
    print(f"{cache.folder()} (LOADERCHECK_CACHE moves it)")
    print(columns([*rows, [_size(everything), "in all, counting shared files once"]]))
    return 0
