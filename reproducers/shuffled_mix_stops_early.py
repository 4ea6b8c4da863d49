"""A mix that repeats its short sources goes on to the end of the longest, shuffled or not.

Hugging Face rebuilt a weighted mix in order to shuffle it, and left out the rule for stopping.
"""

from __future__ import annotations

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_shuffled, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.mixes import sources_of


@reproducer(
    report="https://github.com/huggingface/datasets/issues/5812",
    kind="mixing",
    timeout=60,
    memory="300 MiB",
)
def shuffled_mix_stops_early(backend: Backend) -> None:
    whole = Numbered(64)
    for shuffle in (False, True):
        sources = sources_of(whole, 16, 48)
        mix = backend.mix(sources, weights=(1, 1), batch_size=4, repeat=True, shuffle=shuffle)
        numbers = numbers_of(mix, whole)
        if lost := set(range(len(whole))) - set(numbers):
            text = f"with shuffle={shuffle}, the mix ended {len(lost)} samples early"
            raise WrongData(text, kind="samples", amounts={"lost": len(lost)}, shuffled=shuffle)
        if len(numbers) == len(whole):
            raise WrongData(f"with shuffle={shuffle}, the short source was not repeated")
    assert_shuffled([number for number in numbers if number >= 16])
