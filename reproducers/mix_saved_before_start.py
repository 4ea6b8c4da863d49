"""A mix can be saved before its first batch, and then resumes with a whole epoch.

LitData looked up each worker's count of samples, and there was none yet.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.mixes import sources_of


@reproducer(
    report="https://github.com/Lightning-AI/litData/issues/331",
    kind="mixing",
    timeout=60,
    memory="300 MiB",
)
def mix_saved_before_start(backend: Backend) -> None:
    whole = Numbered(64)
    first = backend.mix(sources_of(whole, 32, 32), batch_size=4)
    state = backend.save(first, iter(first))
    del first
    second = backend.mix(sources_of(whole, 32, 32), batch_size=4)
    assert_each_once(backend.restore(second, state), whole)
