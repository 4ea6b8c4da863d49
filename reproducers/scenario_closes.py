"""`close()` returns while a read is stuck.

Grain joins its prefetching thread with no limit, and that thread is inside the read.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report="https://github.com/google/grain/issues/1372",
    kind="lifetime",
    min_workers=1,
    timeout=30,
    memory="1 GiB",
)
def scenario_closes(backend: Backend) -> None:
    assert_rule(backend, "closes")
