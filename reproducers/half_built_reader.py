"""A record reader that fails to open raises its error, and prints no second one.

MXNet's finalizer closes an index file that the constructor never got as far as opening. Python
can only print that error, and it sends the reader of the log after the wrong cause.
"""

import gc

from loadercheck import Backend, WrongError, reproducer
from loadercheck.fixtures.records import assert_each_image_once, own_reader, write_images
from loadercheck.fixtures.sync import Overtaking


@reproducer(
    report="https://github.com/apache/mxnet/issues/9974",
    kind="errors",
    uses_workers=False,
    needs="pillow==13.0.0",
    timeout=20,
    memory="100 MiB",
)
def half_built_reader(backend: Backend) -> None:
    path, calm = write_images(1), Overtaking(readers=1)
    assert_each_image_once([own_reader(backend, path, calm)[0]], 1)
    path.with_suffix(".idx").unlink()
    try:
        own_reader(backend, path, calm)[0]
    except Exception:
        pass
    else:
        raise WrongError("a record file with no index was read with no error")
    gc.collect()  # The supervisor sees what the finalizer prints.
