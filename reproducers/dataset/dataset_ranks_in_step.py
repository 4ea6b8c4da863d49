"""Every rank takes the same number of steps.

Ranks exchange gradients at each step, so one that has a step more waits for the others for ever.
"""

from __future__ import annotations

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.user.culprits import explained
from loadercheck.user.on_ranks import alone_and_on_ranks

FIX = """Cut or pad every rank's share to one length.
rows = rows[: len(rows) - len(rows) % world_size][rank::world_size]"""


@reproducer(
    report="https://github.com/dmlc/dgl/issues/2539",
    kind="sharding",
    timeout=180,
    memory="4 GiB",
    remedy="See ranks_take_uneven_steps.",
)
def dataset_ranks_in_step(backend: Backend) -> None:
    alone, ranks = alone_and_on_ranks(backend)
    if alone.gets_a_sampler and all(share.length == alone.length for share in ranks):
        raise Unsupported("it has an index, and the sampler that divides it is added later")
    steps = [share.steps for share in ranks]
    if None in steps:
        raise Unsupported("the epoch is too long to count its steps")
    if len(set(steps)) > 1:
        evidence = "a rank with a step more waits for ever at its next all-reduce"
        raise WrongData(explained(f"the ranks take uneven steps: {steps}", evidence, "", FIX))
