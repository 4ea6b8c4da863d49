"""A user's stream as a loader's workers yield it, and as one reader does."""

from __future__ import annotations

from loadercheck import Backend, Unsupported
from loadercheck.fixtures.datasets import Numbered

from .jobs import inherits, this_job
from .reader import Reader
from .rows import PASS_SECONDS, Rows, rows_of
from .workers import in_workers, is_torchs


def _share(reader: Reader, number: int) -> Rows:
    return rows_of(reader.samples())


def by_worker(backend: Backend) -> list[Rows]:
    """torch hands each worker a copy. Where a loader divides the stream, all is one part."""
    stream = this_job().dataset
    copies = is_torchs(backend.loader(Numbered(1))) and not inherits(stream, "IterDataPipe")
    if copies or not backend.workers:
        return [Rows(*share) for share in in_workers(backend, _share)]
    try:
        loader = backend.stream(stream, batch_size=1, collate_fn=list)
    except Unsupported:
        raise Unsupported("this loader takes no stream; torch's does") from None
    return [rows_of(sample for batch in loader for sample in batch)]


def twice(reader: Reader, parts: int = 1) -> list[Rows]:
    """Two passes, or none if one is too long. It has as long as so many parts had together."""
    first = rows_of(reader.samples(), PASS_SECONDS * parts)
    return [first, rows_of(reader.samples(), 2 * PASS_SECONDS * parts)] if first.ended else []
