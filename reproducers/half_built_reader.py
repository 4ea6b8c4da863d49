"""A record reader that fails to open raises its error, and prints no second one.

MXNet's finalizer closes an index file that the constructor never got as far as opening. Python
can only print that error, and it sends the reader of the log after the wrong cause.
"""

import gc

from loadercheck import Backend, Unsupported, WrongError, reproducer
from loadercheck.fixtures.records import Identify, write_images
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
    path = write_images(2)
    path.with_suffix(".idx").unlink()
    calm = Overtaking(readers=1)
    try:
        backend.records(path, Identify(calm), calm.before_read)[0]
    except Unsupported:
        raise
    except Exception:
        pass
    else:
        raise WrongError("a record file with no index was read with no error")
    gc.collect()  # The supervisor sees what the finalizer prints.
