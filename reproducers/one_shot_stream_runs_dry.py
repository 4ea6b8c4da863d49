"""A stream that can be read only once gives a whole second epoch, or an error.

`map`, `zip` and an open file are their own iterators. Asked again they give nothing, and every
epoch after the first trains on no data.
"""

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import samples_of, take
from loadercheck.fixtures.datasets import Numbered, Stream
from loadercheck.fixtures.epochs import epoch
from loadercheck.fixtures.streams import require_lazy_streams


@reproducer(
    kind="samples",
    timeout=40,
    memory="150 MiB",
    remedy="Pass an object whose __iter__ makes a new iterator each time.",
)
def one_shot_stream_runs_dry(backend: Backend) -> None:
    require_lazy_streams(backend)
    dataset = Numbered(32)
    loader = backend.stream(Stream(dataset), batch_size=4)
    for number in range(2):  # No error without the fault.
        take(epoch(backend, loader, number), 8)
    del loader
    try:
        loader = backend.stream(map(dataset.__getitem__, range(32)), batch_size=4)
        counts = [len(samples_of(epoch(backend, loader, number))) for number in range(2)]
    except Unsupported:
        raise
    except Exception:
        return
    if not 0 < counts[0] <= counts[1]:
        text = f"the epochs had {counts[0]} and {counts[1]} samples, with no error"
        raise WrongData(text, kind="runs_dry", amounts={"lost_in_first": max(32 - counts[0], 0)})
