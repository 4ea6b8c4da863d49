"""Random augmentations differ between ranks."""

from __future__ import annotations

from itertools import combinations, product

from loadercheck import Backend, WrongData, reproducer
from loadercheck.runtime import cell
from loadercheck.user import draws
from loadercheck.user.culprits import explained
from loadercheck.user.on_ranks import alone_and_on_ranks

FIX = """Add the rank to the seed, once the model has its weights.
torch.manual_seed(seed + dist.get_rank())  # And the same for any generator that you hold."""


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/5059",
    kind="randomness",
    timeout=180,
    memory="4 GiB",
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
