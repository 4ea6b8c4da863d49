"""An index with a third column gives the right records, or an error.

Some tools write each record's size after its offset. A reader that takes the last column for the
offset finds a valid record there if the records are of one size, and returns it for every key.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.records import assert_each_image_once, own_reader, write_images
from loadercheck.fixtures.sync import Overtaking
from loadercheck.runtime.records import FRAME


@reproducer(
    kind="samples", uses_workers=False, needs="pillow==13.0.0", timeout=20, memory="100 MiB"
)
def index_column_misread(backend: Backend) -> None:
    path, calm = write_images(4), Overtaking(readers=1)
    reader = own_reader(backend, path, calm)
    assert_each_image_once([reader[number] for number in range(4)], 4)
    index = path.with_suffix(".idx")
    index.write_text(index.read_text().replace("\n", f"\t{FRAME}\n"))
    try:
        reader = own_reader(backend, path, calm)
        images = [reader[number] for number in range(4)]
    except Exception:
        return
    assert_each_image_once(images, 4)
