"""What `watch` reports."""

from collections.abc import Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    verdict: str
    text: str


def finding(
    verdict: str, headline: str, lines: Sequence[str] = (), fix: str = "", like: str = ""
) -> Finding:
    """like: the reproducer that shows the same symptom."""
    parts = [headline, *lines]
    if fix:
        parts.append(f"Fix: {fix}")
    if like:
        parts.append(f"Reproducer: {like}")
    return Finding(verdict, "\n".join(parts))
