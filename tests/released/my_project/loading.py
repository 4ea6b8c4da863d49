import numpy as np

from loadercheck import Backend, DataLoaderBackend
from loadercheck.loaders import reference


class Loader:
    """Loses a last batch that is short."""

    def __init__(self, dataset, batch_size=1, num_workers=0):
        self.dataset, self.size = dataset, batch_size

    def __iter__(self):
        for start in range(0, len(self.dataset) - self.size + 1, self.size):
            yield np.stack([self.dataset[start + row] for row in range(self.size)])


class Adapter(Backend):
    def make_loader(self, dataset, batch_size, shuffle=False):
        return reference.Loader(dataset, batch_size, shuffle, num_workers=self.workers)


class ShortAdapter(DataLoaderBackend):
    loader_class = reference.Loader
