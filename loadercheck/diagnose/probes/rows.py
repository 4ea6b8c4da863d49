"""Whether several workers or ranks, taken together, yield what one reader yields alone.

Rows are told apart by a field that augmentation leaves alone, and compared in any order.
"""

from __future__ import annotations

from collections import Counter
from itertools import combinations, islice
from typing import Any, Iterable, NamedTuple, Sequence

from loadercheck import Unsupported
from loadercheck.fixtures.scenarios.rules import difference

from .fingerprints import fingerprint, tokens_in
from .reader import for_a_while

PASS_SECONDS = 3
_MOST_ROWS = 200_000
_BEYOND_CHANCE = 32  # Rows. Real data has a few that are equal.


class Rows(NamedTuple):
    rows: list[dict[str, str]]
    ended: bool
    tokens: Sequence[int] = ()  # Of all its rows, for a stream that packs them.

    def column(self, field: str) -> list[str | None]:
        return [row.get(field) for row in self.rows]


def rows_of(samples: Iterable[Any], seconds: float = PASS_SECONDS, most: int = _MOST_ROWS) -> Rows:
    ended = []

    def to_the_end() -> Iterable[Any]:
        yield from samples
        ended.append(True)

    rows: list[dict[str, str]] = []
    tokens: list[int] = []
    for sample in for_a_while(islice(to_the_end(), most), seconds):
        rows.append(fingerprint(sample))
        tokens += tokens_in(sample)
    return Rows(rows, bool(ended), tokens if ended else ())


def fields_of(parts: Iterable[Rows]) -> list[str]:
    return sorted({field for part in parts for row in part.rows for field in row})


def identifying_field(parts: Sequence[Rows], alone: Sequence[Rows]) -> str | None:
    """Of the fields that are the same in every pass, the one that tells most rows apart."""
    variety = {}
    for field in fields_of(alone):
        first, second = (Counter(one.column(field)) for one in alone)
        # Noise that is seeded by the worker's number is the same in two passes, too.
        if first == second and all(set(part.column(field)) <= first.keys() for part in parts):
            variety[field] = len(first)
    return max(variety, key=variety.__getitem__) if max(variety.values(), default=0) > 1 else None


def overlap(parts: Sequence[Rows], who: str) -> str:
    """What can be said with no whole pass. A sampler that draws with replacement is not blamed."""
    for one, other in combinations(parts, 2):
        shared = min(len(one.rows), len(other.rows))
        if one.rows[:shared] == other.rows[:shared] and any(
            r != one.rows[0] for r in one.rows[:shared]
        ):
            return f"duplicated: two {who} yield the same first {shared:,} rows"
        for field in fields_of([one, other]):
            first, second = one.column(field), other.column(field)
            unique = len(set(first)) == len(first) and len(set(second)) == len(second)
            common = len(set(first) & set(second))
            if (unique or first[:shared] == second[:shared]) and common >= _BEYOND_CHANCE:
                return f"duplicated: two {who} yield {common:,} rows with the same {field}"
    return ""


def difference_by(
    field: str, parts: Sequence[Rows], whole: Rows, may_lose: int = 0, may_repeat: int = 0
) -> str:
    numbers: dict[str | None, int] = {}
    expected = [numbers.setdefault(value, len(numbers)) for value in whole.column(field)]
    found = [numbers[value] for part in parts for value in part.column(field)]
    return difference(found, expected, may_lose, may_repeat, listed=False)


def _oversamples(field: str, parts: Sequence[Rows], alone: Rows) -> bool:
    """A mix that starts its short sources again does so in each part, a little differently.

    Every row still comes, and from only one part.
    """
    values, shares = alone.column(field), [set(part.column(field)) for part in parts]
    is_divided = sum(map(len, shares)) == len(set().union(*shares)) == len(set(values))
    return len(set(values)) < len(values) and is_divided


def _is_packed(alone: Sequence[Rows]) -> bool:
    """Its rows begin at other places in each part, so only their content can be compared."""
    first, second = alone
    return bool(first.tokens) and Counter(first.tokens) == Counter(second.tokens)


def _misdivided_tokens(parts: Sequence[Rows], alone: Rows, slack: int, counts: str) -> str:
    # Each part has a remainder that fills no row.
    spare = (len(parts) + slack) * len(alone.tokens) // len(alone.rows)
    got, wanted = Counter(token for part in parts for token in part.tokens), Counter(alone.tokens)
    amounts = {"lost": sum((wanted - got).values()), "repeated": sum((got - wanted).values())}
    wrong = ", ".join(f"{name} {count:,}" for name, count in amounts.items() if count > spare)
    return wrong and f"{wrong} of {len(alone.tokens):,} tokens: {counts}"


def misdivided(parts: Sequence[Rows], alone: Sequence[Rows], who: str, slack: int = 0) -> str:
    """alone: two passes of one reader. slack: how many rows may be dropped, or padded."""
    if len(alone) < 2 or not all(one.ended for one in [*parts, *alone]):
        return overlap(parts, who)
    got, wanted = sum(len(part.rows) for part in parts), len(alone[0].rows)
    counts = f"{len(parts)} {who} yield {got:,} rows, and one reader yields {wanted:,}"
    if field := identifying_field(parts, alone):
        # Dropping a few rows evens out the steps. A tenth of them is more than that.
        may_lose = min(slack, max(wanted // 10, len(parts) - 1))
        wrong = difference_by(field, parts, alone[0], may_lose, slack)
        if not wrong or _oversamples(field, parts, alone[0]):
            return ""
        return f"{wrong}, going by {field}: {counts}"
    if _is_packed(alone):
        return _misdivided_tokens(parts, alone[0], slack, counts)
    if shared := overlap(parts, who):
        return f"{shared}: {counts}"
    if wanted != len(alone[1].rows):
        raise Unsupported("no field identifies a row, and the number of rows varies by pass")
    # A stream that packs or batches has a remainder in each part.
    if abs(got - wanted) > max(slack, len(parts)):
        return f"{'repeated' if got > wanted else 'lost'} {abs(got - wanted):,}: {counts}"
    return ""


def coverage(parts: Sequence[Rows], alone: Sequence[Rows]) -> str:
    """How far the comparison went."""
    count = sum(len(part.rows) for part in parts)
    if len(alone) < 2 or not all(one.ended for one in [*parts, *alone]):
        return f"Not checked: lost rows. A pass is too long; {count:,} rows had no repeats."
    if field := identifying_field(parts, alone):
        return f"Compared {count:,} rows by {field}."
    if _is_packed(alone):
        return f"Compared the tokens of {count:,} rows."
    return f"Not checked: which rows came. No field identifies a row, so {count:,} were counted."
