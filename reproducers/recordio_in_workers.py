"""Workers read the right records from a file that was opened before they started.

Forked workers share the file's offset, so one's seek lands under another's read. Gluon first
fixed this by reopening the outermost dataset, which missed one behind a transform.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.records import Identify, assert_each_image_once, write_images
from loadercheck.fixtures.sync import Overtaking


@reproducer(
    report="https://github.com/apache/mxnet/issues/9974",
    kind="sharing",
    needs="pillow==13.0.0",
    timeout=30,
    memory="150 MiB",
    remedy="Open the file in each worker, or read with os.pread, which shares no offset.",
)
def recordio_in_workers(backend: Backend) -> None:
    # Two records and two workers: A seeks, B seeks, A reads.
    race = Overtaking(readers=backend.workers)
    images = backend.records(write_images(2), Identify(race), race.before_read)
    assert_each_image_once(backend.loader(images, batch_size=1), 2)

    # Then as it was reported: a shuffled epoch, left to itself.
    calm = Overtaking(readers=1)
    images = backend.records(write_images(24), Identify(calm), calm.before_read)
    assert_each_image_once(backend.loader(images, batch_size=4, shuffle=True), 24)
