"""A worker that has finished its shard reads it again after a second restore."""

from datasets import Dataset
from torchdata.stateful_dataloader import StatefulDataLoader


def build():
    rows = Dataset.from_dict({"number": range(25)}).to_iterable_dataset(num_shards=2)
    return StatefulDataLoader(rows, batch_size=4, num_workers=2)


if __name__ == "__main__":
    got, loader = [], build()
    for count in (6, 1):
        batches = iter(loader)
        got += [number for _ in range(count) for number in next(batches)["number"].tolist()]
        state, loader = loader.state_dict(), build()
        loader.load_state_dict(state)
    got += [number for batch in loader for number in batch["number"].tolist()]
    assert sorted(got) == list(range(25)), f"{len(got)} samples for 25: {got}"
