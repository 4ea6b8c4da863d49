"""Over all ranks, an epoch has each sample once, and `drop_last` drops no more than it must.

Ray lost its last window of batches when prefetching was on. Hugging Face started a worker that
had no shard to read.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report=(
        "https://github.com/ray-project/ray/issues/18266",
        "https://github.com/huggingface/datasets/pull/6582",
        "https://github.com/huggingface/datasets/pull/7581",
        "https://github.com/huggingface/accelerate/pull/3659",
        "https://github.com/Lightning-AI/litData/pull/536",
        "https://github.com/facebookresearch/spdl/pull/1433",
    ),
    kind="samples",
    timeout=30,
    memory="1 GiB",
)
def scenario_each_once(backend: Backend) -> None:
    assert_rule(backend, "each_once")
