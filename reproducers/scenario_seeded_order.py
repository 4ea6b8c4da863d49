"""One seed gives one order. Another seed, another epoch, or a new run with no seed gives another.

Accelerate shuffled alike in every job of several processes, whatever the seed.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report="https://github.com/huggingface/accelerate/pull/3459",
    kind="randomness",
    timeout=30,
    memory="1 GiB",
)
def scenario_seeded_order(backend: Backend) -> None:
    assert_rule(backend, "seeded_order")
