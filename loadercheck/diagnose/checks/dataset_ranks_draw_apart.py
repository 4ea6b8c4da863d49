"""Random augmentations differ between ranks."""

from __future__ import annotations

from itertools import combinations, product

from loadercheck import Backend, WrongData
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes import draws
from ..probes.culprits import explained
from ..probes.on_ranks import alone_and_on_ranks

FIX = """Add the rank to the seed, once the model has its weights.
seed += torch.distributed.get_rank()  # For torch's generator, and any that you hold."""


@dataset_check(
    topic="draws on ranks",
    turn=120,
    ranks=True,
    report="https://github.com/pytorch/pytorch/issues/5059",
    kind="randomness",
    timeout=180,
    remedy="See numpy_seed_shared.",
)
def dataset_ranks_draw_apart(backend: Backend) -> None:
    _, ranks = alone_and_on_ranks(backend)
    found = draws.repeats(
        (one, other, "ranks")
        for first, second in combinations(ranks, 2)
        for one, other in product(first.draws, second.draws)
    )
    if found:
        what = "random augmentations repeat across ranks"
        raise WrongData(explained(what, found.evidence, found.culprit, FIX))
    if not draws.are_random(one for share in ranks for one in share.draws):
        cell.note("There is too little randomness for it to repeat.")
