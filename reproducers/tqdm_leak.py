"""Breaking out of `tqdm(enumerate(loader))`, epoch after epoch, does not pile up workers.

Old tqdm's monitor thread kept a list of the live bars between its wakes. `break` does not close
a bar, so it stayed on the list with its iterator, and the iterator with its workers.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.bars import assert_breaks_leave_nothing


@reproducer(
    report="https://github.com/tqdm/tqdm/issues/746",
    kind="leaks",
    min_workers=1,
    needs="tqdm==4.70.2",
    timeout=60,
    memory="1 GiB",
    remedy="Upgrade tqdm to 4.45 or later, or write enumerate(tqdm(loader)).",
)
def tqdm_leak(backend: Backend) -> None:
    from tqdm import tqdm

    assert_breaks_leave_nothing(backend, lambda loader: tqdm(enumerate(loader)))
