"""Random draws differ between workers, ranks and epochs.

Transformers left the rank out of its workers' seeds, so all ranks applied the same augmentations.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report="https://github.com/huggingface/transformers/issues/37932",
    kind="randomness",
    timeout=30,
    memory="1 GiB",
)
def scenario_fresh_draws(backend: Backend) -> None:
    assert_rule(backend, "fresh_draws")
