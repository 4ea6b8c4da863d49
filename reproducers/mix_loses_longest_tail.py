"""A mix that is to use up its sources has every sample of the longest one too.

With no weights, Hugging Face's `all_exhausted_without_replacement` stopped at the shortest.
"""

from __future__ import annotations

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.mixes import sources_of


@reproducer(
    report="https://github.com/huggingface/datasets/issues/7954",
    kind="mixing",
    timeout=60,
    memory="300 MiB",
)
def mix_loses_longest_tail(backend: Backend) -> None:
    whole = Numbered(64)
    mix = backend.mix(sources_of(whole, 16, 48), batch_size=4)
    numbers = numbers_of(mix, whole)
    assert_numbers(numbers, range(len(whole)))
    if numbers == sorted(numbers):
        raise WrongData("the sources came one after the other, and were not mixed")
