"""Workers take turns by sample, and each makes batches of its own share."""

from itertools import islice
from typing import Any, Iterable, Iterator

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import worker_info


class ShardedPerWorker:
    shards_itself = True

    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples = samples

    def __iter__(self) -> Iterator[Any]:
        info = worker_info()
        assert info is not None
        return islice(self.samples, info.shard, None, info.num_shards)


@twin(verdict="wrong-data", signature="drop_last left 0 of 24", min_workers=2)
class Twin(Adapter):
    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.make_loader(ShardedPerWorker(samples), **options)
