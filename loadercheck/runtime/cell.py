"""The cell's folder: how the processes inside a cell talk to its supervisor."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import signal
from typing import Any

VARIABLE = "LOADERCHECK_CELL"
SETTINGS = "settings.json"
EVENTS = "events.jsonl"
HEARTBEAT = "heartbeat"
STACKS = "stacks.txt"
STALL = "stall.json"  # Why the supervisor ended an attempt.


def stack_signal() -> int:
    """Makes a process write its stacks. Programs have their own uses for SIGUSR1 and SIGUSR2."""
    return signal.SIGRTMIN + 7


def path(name: str) -> str:
    return os.path.join(os.environ[VARIABLE], name)


@functools.lru_cache(maxsize=None)
def settings() -> dict[str, Any]:
    """What this cell is to run. Empty where a reproducer is called outside the harness."""
    if VARIABLE not in os.environ:
        return {}
    with open(path(SETTINGS), encoding="utf-8") as file:
        return dict(json.load(file))


def append_line(file_name: str, value: Any) -> None:
    """Add a line of JSON in a single write, so that processes can share the file."""
    descriptor = os.open(file_name, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, json.dumps(value).encode() + b"\n")
    finally:
        os.close(descriptor)


def read_lines(file_name: str) -> list[Any]:
    try:
        with open(file_name, "rb") as file:
            return [json.loads(line) for line in file if line.endswith(b"\n")]
    except FileNotFoundError:
        return []


def emit(event: str, **fields: Any) -> None:
    if VARIABLE in os.environ:
        append_line(path(EVENTS), {"event": event, **fields})


def note(text: str) -> None:
    """Add a line to the cell's diagnosis, whatever its verdict."""
    emit("note", text=text)


def renew_timeout() -> None:
    """A long piece of work has finished one of its bounded parts."""
    emit("renew")


def progress() -> None:
    """Tell the supervisor that a tree which looks idle is getting somewhere."""
    with contextlib.suppress(KeyError, OSError):
        os.utime(path(HEARTBEAT))
