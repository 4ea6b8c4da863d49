"""Every rank takes the same number of steps.

Ranks exchange gradients at each step, so one that has a step more waits for the others for ever.
"""

from __future__ import annotations

from loadercheck import Backend, Unsupported, WrongData

from ..declare import dataset_check
from ..probes.culprits import explained
from ..probes.on_ranks import Share, alone_and_on_ranks, as_they_train

CUT = """Cut the data to a multiple of the ranks before you divide it.
rows = rows[: len(rows) - len(rows) % torch.distributed.get_world_size()]"""
STOP = """Stop every reader after as many rows as the one with the fewest has.
rows = itertools.islice(rows, {fewest})"""


def _fix(alone: Share, ranks: list[Share]) -> str:
    """Only if the shares are nearly equal. To cut more would hide that they are not."""
    if alone.length is not None:
        lengths = [share.length or 0 for share in ranks]
        return CUT if max(lengths) - min(lengths) == 1 else ""
    counts = [len(part.rows) for share in ranks for part in share.rows]
    return STOP.format(fewest=min(counts)) if counts and max(counts) - min(counts) <= 1 else ""


@dataset_check(
    topic="steps on ranks",
    turn=110,
    like="ranks_take_uneven_steps",
    ranks=True,
    report="https://github.com/dmlc/dgl/issues/2539",
    kind="sharding",
    timeout=180,
    remedy="See ranks_take_uneven_steps.",
)
def dataset_ranks_in_step(backend: Backend) -> None:
    alone, ranks = as_they_train(*alone_and_on_ranks(backend))
    steps = [share.steps for share in ranks]
    if None in steps:
        raise Unsupported("the epoch is too long to count its steps")
    if len(set(steps)) > 1:
        evidence = "a rank with a step more waits for ever at its next all-reduce"
        fix = _fix(alone, ranks)
        raise WrongData(explained(f"the ranks take uneven steps: {steps}", evidence, "", fix))
