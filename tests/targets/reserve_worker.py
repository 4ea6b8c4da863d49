"""A correct loader whose second thread reads only while the first is held up.

A library's shared thread pool can do the same by chance, when the machine is busy.
"""

from concurrent.futures import ThreadPoolExecutor, wait

from loadercheck.backend import require_arguments
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader

FIRST, RESERVE = ThreadPoolExecutor(1), ThreadPoolExecutor(1)


class ReadInThreads:
    def __init__(self, dataset):
        self.dataset = dataset

    def __len__(self):
        return len(self.dataset)

    def __getitem__(self, index):
        read = FIRST.submit(self.dataset.__getitem__, index)
        if not wait([read], timeout=0.5).done:
            RESERVE.submit(self.dataset.__getitem__, index).result()
        return read.result()


class ReserveWorker(Adapter):
    def make_loader(self, dataset, **options):
        require_arguments(Loader, options)
        return Loader(ReadInThreads(dataset), **options)

    def make_mix(self, sources, weights, seed, **options):
        mix = self.mix_class([ReadInThreads(one) for one in sources], weights, seed=seed)
        return Loader(mix, **options)
