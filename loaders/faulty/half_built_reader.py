"""The finalizer takes it for granted that the constructor finished."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import RecordIODataset


class ClosesUnopenedFile(RecordIODataset):
    def open(self) -> None:
        self.file = open(self.path, "rb")  # noqa: SIM115
        self.fd = self.file.fileno()

    def close(self) -> None:
        self.file.close()


@twin(verdict="error", signature="only printed: AttributeError")
class Twin(Adapter):
    reader_class = ClosesUnopenedFile
