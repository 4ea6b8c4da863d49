"""Questions from the host to a child that stays up between them, and its answers."""

from __future__ import annotations

import os
from typing import Any

from . import cell

QUESTION, ANSWER = "question", "answer"


def post(folder: str, name: str, message: object) -> None:
    cell.append_line(os.path.join(folder, name), message)


def collect(folder: str, name: str) -> list[Any]:
    """The messages that wait, which are then gone."""
    messages = cell.read_lines(os.path.join(folder, name))
    if messages:
        os.unlink(os.path.join(folder, name))
    return messages
