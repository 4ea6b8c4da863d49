"""The last word of each line is taken for the offset."""

from __future__ import annotations

from array import array

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import RecordIODataset


class ReadsLastColumn(RecordIODataset):
    def read_index(self, path: str) -> array[int]:
        with open(path) as lines:
            return array("q", [int(line.split()[-1]) for line in lines])


@twin(verdict="wrong-data", signature="wrong records")
class Twin(Adapter):
    reader_class = ReadsLastColumn
