"""A sample arrives as it was made, whatever it holds.

Grain put each array into shared memory of the array's size, and there is none of size 0.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.datasets import Numbered
from loadercheck.runtime import evidence

SAMPLES = {
    "an empty array": np.ones((0, 4)),
    "an array of no dimensions": np.array(1.5),
    "a strided array": np.arange(24).reshape(4, 6)[:, ::2].T,
    "a string": "caf\xe9\0",
    "None": None,
    "ragged values": {"boxes": [[1, 2], [], [3]], "more": {"mask": np.array([True, False])}},
    "several large arrays": [np.full(300_000, part, np.float32) for part in range(3)],
}


class Assorted(Numbered):
    def __getitem__(self, index: Any) -> Any:
        super().__getitem__(index)
        return {"index": int(index), "value": list(SAMPLES.values())[index]}


def as_they_are(samples: list[Any]) -> list[Any]:
    return samples


def plain(value: Any) -> Any:
    """A library may turn an array into its own tensor, and a list into a tuple."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(part) for part in value]
    if hasattr(value, "shape"):
        return np.asarray(value).shape, np.asarray(value).dtype, np.asarray(value).tobytes()
    return value


@reproducer(
    report="https://github.com/google/grain/commit/0138560",
    kind="batches",
    timeout=30,
    memory="200 MiB",
)
def samples_arrive_intact(backend: Backend) -> None:
    arrived = {}
    for batch in backend.loader(Assorted(len(SAMPLES)), batch_size=1, collate_fn=as_they_are):
        evidence.saw(evidence.BATCHES)
        arrived.update({int(sample["index"]): plain(sample["value"]) for sample in batch})
    wanted = enumerate(SAMPLES.items())
    if wrong := [
        name for index, (name, value) in wanted if arrived.get(index, ...) != plain(value)
    ]:
        text = f"lost or changed: {', '.join(wrong)}"
        raise WrongData(text, kind="changed", amounts={"changed": len(wrong)}, first=wrong[0])
