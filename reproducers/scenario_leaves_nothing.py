"""Breaking, failing, restoring and closing leave nothing behind, however often they are done.

Each way out of an epoch has its own clean-up, and only the usual one is tested every day.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(kind="leaks", timeout=60, memory="1 GiB")
def scenario_leaves_nothing(backend: Backend) -> None:
    assert_rule(backend, "leaves_nothing")
