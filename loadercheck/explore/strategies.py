"""Scenarios for Hypothesis. Each part shrinks towards the library's default."""

from collections.abc import Sequence

from hypothesis import strategies as st

from loadercheck.fixtures.scenarios.scenario import AFTER_SAVE, END, ORDERS, Scenario, Step

_ENDINGS = {
    "each_once": ("finish", "break", "error", "close", "kill"),
    "equal_steps": ("finish", "break", "error"),
    "resumes": ("finish", "break", "error"),
    "seeded_order": ("finish", "break"),
    "fresh_draws": ("finish", "break", "error"),
    "workers_read": ("finish",),
    "told_epoch": ("finish", "break"),
    "leaves_nothing": ("finish", "break", "error", "close"),
    "closes": ("stuck",),
}
_SAVING = ("resumes", "fresh_draws", "told_epoch", "leaves_nothing")


@st.composite
def _steps(draw: st.DrawFn, rule: str, endings: tuple[str, ...], batches: int) -> Step:
    ends = draw(st.sampled_from(endings))
    after = 1 if ends in ("finish", "error") else draw(st.integers(1, batches))
    # Whether an epoch that is left at its last batch has ended is for a library to say.
    places = {"finish": [*range(batches + 1), END], "break": [*range(after)]}.get(ends)
    saves = draw(st.sets(st.sampled_from(places), max_size=3)) if places and rule in _SAVING else ()
    return Step(ends, after, tuple(sorted(saves)))


@st.composite
def scenarios(draw: st.DrawFn, rule: str, variants: Sequence[str] = ()) -> Scenario:
    alone = rule in ("leaves_nothing", "closes")  # What a rank holds does not turn on the others.
    length, batch_size = draw(st.integers(1, 60)), draw(st.integers(1, 8))
    ranks = 1 if alone else draw(st.integers(1, 4))
    batches = -(-length // (batch_size * ranks))
    steps = draw(
        st.lists(_steps(rule, _ENDINGS[rule], batches), min_size=alone, max_size=2 - alone)
    )
    if not alone:  # What went wrong before shows in a whole epoch.
        steps.append(draw(_steps(rule, ("finish",), batches)))
    # With a shuffle, nobody knows which sample the next batch is stuck on.
    orders = [order for order in ORDERS if order != "shuffle" or rule != "closes"]
    if rule == "told_epoch":
        orders = ["sampler", "batch_sampler", "stream"]
    chosen = draw(st.lists(st.sampled_from(variants), max_size=3, unique=True)) if variants else ()
    saves = any(step.saves for step in steps)
    after_save = draw(st.sampled_from(list(AFTER_SAVE))) if saves else "restore"
    return Scenario(
        length=length,
        batch_size=batch_size,
        order=draw(st.sampled_from(orders + ["shuffle"] * 8 * (rule == "seeded_order"))),
        seeded=draw(st.booleans()),
        drop_last=draw(st.booleans()),
        persistent=draw(st.booleans()),
        prefetch=draw(st.integers(0, 6)),
        shards=draw(st.integers(0, 7)),
        ranks=ranks,
        new_process=saves and after_save != "go_on" and not alone and draw(st.booleans()),
        after_save=after_save,
        steps=tuple(steps),
        variants=tuple(chosen),
        abrupt=any(step.ends in ("break", "error") for step in steps) and draw(st.booleans()),
    )
