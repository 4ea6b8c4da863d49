"""Together, the ranks read each sample once."""

from __future__ import annotations

from loadercheck import Backend, Unsupported, WrongData
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes import rows
from ..probes.culprits import explained
from ..probes.on_ranks import Share, alone_and_on_ranks, as_they_train

ADD_SAMPLER = """Use a DistributedSampler in place of shuffle, unless a library adds one later.
sampler = torch.utils.data.DistributedSampler(dataset, shuffle={shuffle})"""
ONE_SEED = """Give the DistributedSampler the same seed on every rank.
sampler = torch.utils.data.DistributedSampler(dataset, seed=0)"""
NO_SAMPLER = """Remove your DistributedSampler: the framework divides the batches again.
sampler = None"""
SLICE = """Take every n-th row on each rank, before any shuffle that the ranks do not share.
rank, ranks = torch.distributed.get_rank(), torch.distributed.get_world_size()
rows = itertools.islice(rows, rank, None, ranks)"""
SAME_SHUFFLE = """Shuffle with the same seed on every rank, so that they divide one order.
seed = 0"""


def _fix(alone: Share, ranks: list[Share], wrong: str) -> str:
    """Only for a cause that was seen. Another sampler, such as one with weights, must stay."""
    lost, repeated = "lost" in wrong, "repeated" in wrong or "duplicated" in wrong
    if alone.length is None:
        if lost and repeated:
            return SAME_SHUFFLE
        everything = len(alone.rows[0].rows) if alone.rows else None
        undivided = all(sum(len(part.rows) for part in rank.rows) == everything for rank in ranks)
        return SLICE if undivided or (repeated and everything is None) else ""
    if alone.sampler == "DistributedSampler":
        if alone.divided_by_framework:
            return NO_SAMPLER
        return ONE_SEED if lost and repeated else ""
    if alone.sampler in ("RandomSampler", "SequentialSampler") and not alone.divided_by_framework:
        whole_on_each = all(rank.length == alone.length for rank in ranks)
        return ADD_SAMPLER.format(shuffle=alone.sampler == "RandomSampler") if whole_on_each else ""
    return ""


@dataset_check(
    topic="rows among ranks",
    turn=100,
    like="unseeded_ranks_overlap",
    ranks=True,
    report="https://github.com/huggingface/accelerate/issues/2268",
    kind="sharding",
    timeout=180,
    remedy="See split_after_shuffle and unseeded_ranks_overlap.",
)
def dataset_ranks_divided(backend: Backend) -> None:
    alone, ranks = as_they_train(*alone_and_on_ranks(backend))
    if alone.length is None and alone.divided_by_framework:
        raise Unsupported("the framework divides the stream's batches, and we compare only rows")
    parts, passes = [part for share in ranks for part in share.rows], alone.rows
    if alone.indices and all(share.length == alone.length for share in ranks):
        parts, passes = [part for share in ranks for part in share.indices], alone.indices
    if not parts:
        raise Unsupported("its rows cannot be read outside the loader")
    # Making the steps equal takes a little padding or dropping.
    slack, who = len(ranks) * alone.in_a_step - 1, "readers" if len(parts) > len(ranks) else "ranks"
    if wrong := rows.misdivided(parts, passes, who, slack):
        what = "the data is not divided among the ranks"
        raise WrongData(explained(what, wrong, "", _fix(alone, ranks, wrong)))
    cell.note(rows.coverage(parts, passes))
    if few := rows.misdivided(parts, passes, who):
        cell.note(f"Advice: {few}. That evens out the steps, and biases an evaluation.")
