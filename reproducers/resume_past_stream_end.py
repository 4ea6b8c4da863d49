"""A state that lies beyond the end of its stream is refused.

The data has been replaced by less of it since the checkpoint. Skipping to the saved position uses
the stream up, and the rest of the epoch is empty although none of these samples was delivered.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of, take
from loadercheck.fixtures.datasets import Numbered, Stream
from loadercheck.fixtures.epochs import epoch


@reproducer(kind="resuming", timeout=60, memory="200 MiB")
def resume_past_stream_end(backend: Backend) -> None:
    long, short = Numbered(128), Numbered(16)
    loader = backend.divided_stream(Stream(long), batch_size=4)
    batches = epoch(backend, loader, 0)
    take(batches, 24)
    state = backend.save(loader, batches)
    rest = numbers_of(batches, long)
    del batches
    loader = backend.divided_stream(Stream(long), batch_size=4)
    # No error without the fault.
    assert_numbers(numbers_of(backend.restore(loader, state), long), rest)
    loader = backend.divided_stream(Stream(short), batch_size=4)
    try:
        resumed = sum(1 for _ in backend.restore(loader, state))
    except Exception:
        return
    raise WrongData(f"resumed at sample 96 of 16 with no error, and gave {resumed} batches")
