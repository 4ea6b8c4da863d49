"""Workers do not all make the same random choices among the sources of a mix.

Hugging Face gave each worker the mix's seed as it was, so batch after batch had one make-up.
"""

from __future__ import annotations

from itertools import islice

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import numbers_of
from loadercheck.fixtures.datasets import ReadByTwo
from loadercheck.fixtures.mixes import sources_of


@reproducer(
    report="https://github.com/huggingface/datasets/issues/7567",
    kind="mixing",
    min_workers=2,
    timeout=60,
    memory="300 MiB",
)
def workers_mix_alike(backend: Backend) -> None:
    half = 64 * backend.workers
    whole = ReadByTwo(2 * half)
    mix = backend.mix(sources_of(whole, half, half), batch_size=32, weights=[1, 1], seed=1)
    # Workers take turns, so the first two batches are the first choices of two workers.
    first, second = ([n >= half for n in numbers_of([one], whole)] for one in islice(mix, 2))
    if len(set(first)) == 1:
        raise WrongData("a batch of 32 came from one source, though the weights are equal")
    if first == second:
        raise WrongData("two workers chose the same source 32 times in a row")
