"""A sample is the same in a worker as in the training process.

Every generator that we can find is seeded alike on both sides. A field that varies even so is
random by some other means, and is left out.
"""

from __future__ import annotations

from typing import Any

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import spans
from loadercheck.fixtures.fingerprints import fingerprint
from loadercheck.fixtures.user_dataset import for_a_while, in_workers, read, spread, user_dataset
from loadercheck.loaders.reference.seeding import Seeder, entropy
from loadercheck.runtime import cell


def seeded(dataset: Any, index: int, seeder: Seeder) -> dict[str, str]:
    seeder.seed(entropy(index))
    return fingerprint(read(dataset, index))


def read_a_share(dataset: Any, number: int) -> list[tuple[int, dict[str, str]]]:
    share, seeder = spread(dataset, 512)[number :: cell.settings()["workers"]], Seeder(dataset)
    return [(index, seeded(dataset, index, seeder)) for index in for_a_while(share, 3)]


def differing(one: dict[str, str], other: dict[str, str]) -> set[str]:
    return {field for field in {*one, *other} if one.get(field) != other.get(field)}


@reproducer(
    report="https://github.com/apache/mxnet/issues/9974",
    kind="samples",
    min_workers=1,
    timeout=120,
    memory="4 GiB",
    remedy="Make a sample depend on its index alone. If workers share an open file, as in "
    "recordio_in_workers, open it in each worker.",
)
def dataset_same_with_workers(backend: Backend) -> None:
    there = dict(pair for share in in_workers(backend, read_a_share) for pair in share)
    dataset, seeder = user_dataset(), Seeder(user_dataset())
    here = {index: seeded(dataset, index, seeder) for index in for_a_while(list(there), 3)}
    changed = {index: differing(here[index], there[index]) for index in here}
    random: set[str] = set()
    for index in for_a_while([index for index in changed if changed[index]] * 256, 4):
        random |= differing(here[index], seeded(dataset, index, seeder))
        if all(fields <= random for fields in changed.values()):
            break
    cell.note(f"Compared {len(here):,} of {len(dataset):,} samples.")
    if random:
        cell.note(f"Not compared, since they vary from read to read: {', '.join(sorted(random))}.")
    wrong = {index: fields - random for index, fields in changed.items() if fields - random}
    if wrong:
        fields = ", ".join(sorted(set().union(*wrong.values())))
        raise WrongData(f"{len(wrong)} samples differ in workers: {spans(wrong)}; in {fields}")
