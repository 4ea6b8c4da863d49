"""Workers read the right records from a file that was opened before they started.

Forked workers share the file's offset, so one's seek lands under another's read. Gluon first
fixed this by reopening the outermost dataset, which missed one behind a transform.
"""

from typing import Any, Callable

from loadercheck import Backend, reproducer
from loadercheck.fixtures import records
from loadercheck.fixtures.sync import Overtaking
from loadercheck.runtime import evidence
from loadercheck.runtime.records import SeekingRecords


def read_in_workers(backend: Backend, open_reader: Callable[..., Any]) -> None:
    # Two records and two workers: A seeks, B seeks, A reads.
    race = Overtaking(readers=backend.workers)
    images = open_reader(records.write_images(2), records.Identify(race), race.before_read)
    records.assert_each_image_once(backend.loader(images, batch_size=1), 2)

    # Then as it was reported: a shuffled epoch, left to itself.
    calm = Overtaking(readers=1)
    images = open_reader(records.write_images(24), records.Identify(calm), calm.before_read)
    records.assert_each_image_once(backend.loader(images, batch_size=4, shuffle=True), 24)


@reproducer(
    report="https://github.com/apache/mxnet/issues/9974",
    kind="sharing",
    needs="pillow==13.0.0",
    timeout=30,
    memory="150 MiB",
    remedy="Open the file in each worker, or read with os.pread, which shares no offset.",
)
def recordio_in_workers(backend: Backend) -> None:
    if backend.workers > 1:
        evidence.require(evidence.TWO_WORKERS)
    if records.has_own_reader(backend):
        read_in_workers(backend, backend.records)
    if not backend.reader_seeks:  # Every loader has to meet a reader that does.
        read_in_workers(backend, SeekingRecords)
