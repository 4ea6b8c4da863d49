"""With several ranks too, another seed gives another order.

Accelerate made a generator for the ranks to share, and left it at its default seed.
"""

from __future__ import annotations

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_shuffled
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import shares


@reproducer(
    report="https://github.com/huggingface/accelerate/pull/3459",
    kind="randomness",
    timeout=60,
    memory="300 MiB",
)
def ranks_ignore_seed(backend: Backend) -> None:
    dataset = Numbered(64)
    first, second = (
        shares(backend, dataset, ranks=2, batch_size=4, shuffle=True, seed=backend.seed + seed)
        for seed in (1, 2)
    )
    assert_shuffled(first[:32])
    if first == second:
        text = f"two seeds gave one order, which begins {first[:8]}"
        raise WrongData(text, kind="one_order", given="two seeds")
