"""A run that is saved, and restored or not, anywhere and however often, equals a plain one.

LitData failed to resume a state that was saved when one worker had finished and another had not.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import assert_rule


@reproducer(
    report="https://github.com/Lightning-AI/litData/issues/563",
    kind="resuming",
    timeout=30,
    memory="1 GiB",
)
def scenario_resumes(backend: Backend) -> None:
    assert_rule(backend, "resumes")
