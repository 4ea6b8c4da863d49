"""The same samples in a worker and outside one, with every generator seeded alike."""

from __future__ import annotations

from typing import Dict

from loadercheck.loaders.reference.seeding import Seeder, entropy

from .fingerprints import fingerprint
from .reader import Reader, for_a_while

Fields = Dict[str, str]


def _seeded(reader: Reader, place: int, seeder: Seeder) -> Fields:
    seeder.seed(entropy(place))
    return fingerprint(reader.read(reader.keys[place]))


def _differing(one: Fields, other: Fields) -> set[str]:
    return {field for field in {*one, *other} if one.get(field) != other.get(field)}


def seeded_share(workers: int, reader: Reader, number: int) -> list[tuple[int, Fields]]:
    places, seeder = range(len(reader.keys))[number:512:workers], Seeder(reader.dataset)
    return list(for_a_while(((place, _seeded(reader, place, seeder)) for place in places), 2))


def differences(
    there: dict[int, Fields], reader: Reader
) -> tuple[int, dict[int, set[str]], set[str]]:
    """How many were compared, the fields that differ by index, and the fields that are random."""
    seeder = Seeder(reader.dataset)
    with seeder.borrowed():
        here = {place: _seeded(reader, place, seeder) for place in for_a_while(sorted(there), 2)}
        changed = {place: _differing(here[place], there[place]) for place in here}
        random: set[str] = set()
        for place in for_a_while([place for place in changed if changed[place]] * 256, 4):
            random |= _differing(here[place], _seeded(reader, place, seeder))
            if all(fields <= random for fields in changed.values()):
                break
    index = {place: key if isinstance(key := reader.keys[place], int) else place for place in here}
    wrong = {index[place]: fields - random for place, fields in changed.items() if fields - random}
    return len(here), wrong, random
