"""An empty index beside a file of records is an error, not an empty dataset.

A copy that failed leaves one. Concatenated with other files, the empty dataset goes unnoticed.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.records import assert_each_image_once, own_reader, write_images
from loadercheck.fixtures.sync import Overtaking


@reproducer(
    kind="samples", uses_workers=False, needs="pillow==13.0.0", timeout=20, memory="100 MiB"
)
def empty_index_accepted(backend: Backend) -> None:
    path, calm = write_images(1), Overtaking(readers=1)
    assert_each_image_once([own_reader(backend, path, calm)[0]], 1)
    path.with_suffix(".idx").write_text("")
    try:
        length = len(own_reader(backend, path, calm))
    except Exception:
        return
    if not length:
        raise WrongData("a file of records opened as an empty dataset, with no error")
