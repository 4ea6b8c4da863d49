"""A sampler, batch sampler or stream that changes with the epoch is told of it in time.

Accelerate told a sampler on one rank and not on several. After a restart, Lightning began to
prefetch before it had told the sampler.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report=(
        "https://github.com/huggingface/accelerate/pull/3556",
        "https://github.com/Lightning-AI/pytorch-lightning/issues/21938",
    ),
    kind="samples",
    timeout=30,
    memory="1 GiB",
)
def scenario_told_epoch(backend: Backend) -> None:
    assert_rule(backend, "told_epoch")
