"""A stream that packs documents into rows of one length keeps their tokens."""

from __future__ import annotations

from collections import Counter
from itertools import chain, islice
from typing import Any, Iterable

from loadercheck import Backend, Unsupported, WrongData, WrongError
from loadercheck.fixtures.ranks import run_ranks
from loadercheck.runtime import cell

from ..declare import NOT_FOR_THIS_JOB, dataset_check
from ..probes.culprits import explained, inner_streams
from ..probes.fingerprints import tokens_in
from ..probes.jobs import this_job
from ..probes.reader import Reader, for_a_while
from ..probes.rows import PASS_SECONDS

FIX = """Keep what does not fit in a row for the next one.
buffer = buffer[{length}:]"""
_START = 4  # So many tokens tell where a document begins.


def _sequences(stream: Iterable[Any]) -> list[list[int]] | None:
    """Each row's longest sequence of tokens. None if the pass is too long."""
    samples, sequences = iter(stream), []
    for sample in for_a_while(samples, PASS_SECONDS):
        sequences.append(tokens_in(sample))
        if not sequences[0]:
            return []
    return None if list(islice(samples, 1)) else sequences


def _packs(rows: list[list[int]], documents: list[list[int]]) -> bool:
    """A stream that cuts or pads each document has the start of only one in a row."""
    starts = {tuple(tokens[:_START]) for tokens in documents if len(tokens) >= _START}
    windows = (zip(*(row[place:] for place in range(_START))) for row in rows[:64])
    joined = sum(len(starts.intersection(window)) > 1 for window in windows)
    return len(set(map(len, rows[:-1]))) == 1 and joined > min(len(rows), 64) / 8


def _lost(reader: Reader) -> tuple[str, int, int, int] | None:
    """The documents' stream, how many tokens it has, how many are lost, and a row's length."""
    for path, inner in islice(inner_streams(reader), 1):
        rows = _sequences(reader.samples())
        documents = _sequences(inner) if rows else None
        if rows and documents and _packs(rows, documents):
            wanted = Counter(chain(*documents))
            lost = sum((wanted - Counter(chain(*rows))).values())
            return path, sum(wanted.values()), lost, len(rows[0])
    return None


@dataset_check(
    topic="packed tokens",
    turn=75,
    hides=lambda later: later.kind == "sharding",
    as_obstacle="packing loses tokens",
    applies=lambda split: not split.indexed,
    kind="samples",
    remedy="Carry the tokens that do not fit in one row over to the next.",
)
def dataset_packs_every_token(backend: Backend) -> None:
    job = this_job()
    if not any(inner_streams(Reader(job))):
        raise Unsupported(NOT_FOR_THIS_JOB)
    try:
        # In a copy of this process, since later checks fork their workers from it.
        [found] = run_ranks(lambda _: _lost(Reader(job)), 1)
    except WrongError as error:  # Their worker_init_fn may open what it reads from.
        raise Unsupported(f"it cannot be read without workers: {error}") from None
    if not found:
        raise Unsupported(NOT_FOR_THIS_JOB)
    path, total, lost, length = found
    if lost >= length:  # Less is the remainder at the end of the epoch.
        what = f"packing loses {lost:,} of {total:,} tokens"
        evidence = f"they are in {path}, and in no row of a pass without workers"
        raise WrongData(explained(what, evidence, "", FIX.format(length=length)))
    cell.note(f"Compared {total:,} tokens with those of {path}.")
