"""Together, the ranks read each sample once."""

from __future__ import annotations

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.runtime import cell
from loadercheck.user import rows
from loadercheck.user.culprits import explained
from loadercheck.user.on_ranks import alone_and_on_ranks

STREAM = """Divide by rank as well as by worker, before any shuffle that the ranks do not share.
rows = rows[dist.get_rank() :: dist.get_world_size()]"""
INDEXED = """Use a DistributedSampler, with one seed on all ranks, unless a library adds one later.
DataLoader(dataset, sampler=DistributedSampler(dataset, seed=0))"""


@reproducer(
    report="https://github.com/huggingface/accelerate/issues/2268",
    kind="sharding",
    timeout=180,
    memory="4 GiB",
    remedy="See split_after_shuffle and unseeded_ranks_overlap.",
)
def dataset_ranks_divided(backend: Backend) -> None:
    alone, ranks = alone_and_on_ranks(backend)
    whole_on_each = all(share.length == alone.length for share in ranks)
    if alone.gets_a_sampler and whole_on_each:
        raise Unsupported("it has an index, and the sampler that divides it is added later")
    parts, passes = [part for share in ranks for part in share.rows], alone.rows
    # Making the steps equal takes a little padding or dropping.
    slack, who = len(ranks) * alone.in_a_step - 1, "readers" if len(parts) > len(ranks) else "ranks"
    wrong = rows.misdivided(parts, passes, who, slack) if parts else ""
    if whole_on_each and alone.indices:
        parts, passes = [part for share in ranks for part in share.indices], alone.indices
        wrong = rows.misdivided(parts, passes, who, slack) or wrong
    if not parts:
        raise Unsupported("its rows cannot be read outside the loader")
    if wrong:
        fix = STREAM if alone.length is None else INDEXED
        raise WrongData(explained("the data is not divided among the ranks", wrong, "", fix))
    cell.note(rows.coverage(parts, passes))
    if few := rows.misdivided(parts, passes, who):
        cell.note(f"Advice: {few}. That evens out the steps, and biases an evaluation.")
