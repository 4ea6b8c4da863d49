"""Threads read the right records from one record reader.

Reopening the file in each process does nothing for threads, which share the reader itself. It
needs a lock, or reads that name their position.
"""

from concurrent.futures import ThreadPoolExecutor

from loadercheck import Backend, reproducer
from loadercheck.fixtures.records import assert_each_image_once, own_reader, write_images
from loadercheck.fixtures.sync import Overtaking


@reproducer(
    report="https://github.com/apache/mxnet/issues/13945",
    kind="sharing",
    uses_workers=False,
    needs="pillow==13.0.0",
    timeout=30,
    memory="100 MiB",
)
def recordio_in_threads(backend: Backend) -> None:
    race = Overtaking(readers=2, patience=1)
    images = own_reader(backend, write_images(2), race)
    with ThreadPoolExecutor(2) as threads:
        assert_each_image_once(list(threads.map(images.__getitem__, range(2))), 2)
