"""Binary search over releases, some of which cannot be judged."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Boundary(NamedTuple):
    bad: int
    good: int  # Whatever lies between the two could not be judged.


def search(releases: Sequence[T], is_bad: Callable[[T], bool | None]) -> Boundary:
    """The first release is known to be bad and the last good. None skips a release."""
    bad, good = 0, len(releases) - 1
    skipped: set[int] = set()
    while open_places := [place for place in range(bad + 1, good) if place not in skipped]:
        place = open_places[len(open_places) // 2]
        outcome = is_bad(releases[place])
        if outcome is None:
            skipped.add(place)
        elif outcome:
            bad = place
        else:
            good = place
    return Boundary(bad, good)
