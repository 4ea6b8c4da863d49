"""A shuffled IterableDataset cannot be resumed under a StatefulDataLoader with two workers."""

from datasets import Dataset
from torchdata.stateful_dataloader import StatefulDataLoader


def loader() -> StatefulDataLoader:
    rows = Dataset.from_dict({"index": range(128)}).to_iterable_dataset(num_shards=2)
    return StatefulDataLoader(rows.shuffle(seed=0), batch_size=4, num_workers=2)


if __name__ == "__main__":
    first, second = loader(), loader()
    batches = iter(first)
    for _ in range(16):
        next(batches)
    second.load_state_dict(first.state_dict())
    list(second)
