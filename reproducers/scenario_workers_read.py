"""Every worker reads, where there is enough data.

After a shuffle, Hugging Face's stream had one shard, so one worker did all of the work.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report="https://github.com/huggingface/datasets/issues/8669",
    kind="sharding",
    min_workers=2,
    timeout=30,
    memory="1 GiB",
)
def scenario_workers_read(backend: Backend) -> None:
    assert_rule(backend, "workers_read")
