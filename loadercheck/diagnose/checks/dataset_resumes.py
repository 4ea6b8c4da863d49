"""A state that is restored in a new process goes on with the rows that were still to come."""

from __future__ import annotations

from functools import partial

from loadercheck import Backend, Unsupported, WrongData
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes import resuming
from ..probes.culprits import explained
from ..probes.jobs import this_job
from ..probes.on_ranks import in_new_process
from ..probes.rows import Rows, difference_by, fields_of


@dataset_check(
    topic="resuming",
    turn=90,
    like="resume_skips_prefetched, scenario_resumes",
    unless=lambda split: split.stateless,
    builds_anew=True,
    kind="resuming",
    timeout=180,
    remedy="Put in the state all that was read and not yet yielded, and the seed of any shuffle.",
)
def dataset_resumes(backend: Backend) -> None:
    split = this_job().split
    whole, saves = in_new_process(partial(resuming.uninterrupted, split))
    if not saves:
        raise Unsupported("the epoch has no second batch to resume with")
    for save in saves:
        most = 2 * len(whole.rows) if whole.ended else len(whole.rows) - save.rows
        rest = in_new_process(partial(resuming.restored, split, save, most))
        resumed = Rows(whole.rows[: save.rows] + rest.rows, rest.ended)
        if wrong := _difference(resumed, whole, save.rows):
            evidence = f"{len(resumed.rows):,} rows came, and {len(whole.rows):,} with no restore"
            what = f"a restore after batch {save.batches} changes the epoch: {wrong}"
            raise WrongData(explained(what, evidence if whole.ended else ""))
    places = ", ".join(str(save.batches) for save in saves)
    cell.note(f"Restored after batches {places}.")
    if not whole.ended:
        cell.note("Not checked: rows that a restore loses. The epoch is too long to compare.")


def _difference(resumed: Rows, whole: Rows, saved: int) -> str:
    if not whole.ended:  # A new order may bring other rows, but none from before the save.
        for field in fields_of([whole]):
            before, after = whole.column(field)[:saved], resumed.column(field)[saved:]
            is_unique = len(set(whole.column(field))) == len(whole.rows)
            if is_unique and (repeats := len(set(before) & set(after))):
                return f"repeated {repeats:,}, going by {field}"
        return ""
    # An augmented field has new values after a restore.
    stable = [f for f in fields_of([whole]) if set(resumed.column(f)) <= set(whole.column(f))]
    if stable:
        field = max(stable, key=lambda name: len(set(whole.column(name))))
        wrong = difference_by(field, [resumed], whole)
        return wrong and f"{wrong}, going by {field}"
    extra = len(resumed.rows) - len(whole.rows)
    return f"{'repeated' if extra > 0 else 'lost'} {abs(extra):,}" if extra else ""
