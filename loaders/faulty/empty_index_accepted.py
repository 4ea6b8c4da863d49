"""The index is believed, whatever the size of the record file."""

from __future__ import annotations

import os
from array import array

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import RecordIODataset


class AcceptsEmptyIndex(RecordIODataset):
    def read_index(self, path: str) -> array[int]:
        return super().read_index(path) if os.path.getsize(path) else array("q")


@twin(verdict="wrong-data", signature="opened as an empty dataset")
class Twin(Adapter):
    reader_class = AcceptsEmptyIndex
