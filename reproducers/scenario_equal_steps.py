"""Ranks take the same number of steps, and `len()` is that number.

Where each rank batches its own slice, one sample over gives one rank a step more. A size that
leaves no way to be even without losing or repeating a sample is not held against a loader.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report=(
        "https://github.com/dmlc/dgl/issues/2539",
        "https://github.com/huggingface/datasets/pull/8081",
    ),
    kind="sharding",
    timeout=30,
    memory="1 GiB",
)
def scenario_equal_steps(backend: Backend) -> None:
    assert_rule(backend, "equal_steps")
