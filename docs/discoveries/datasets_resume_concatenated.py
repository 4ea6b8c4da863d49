"""Two concatenated streams of one shard each cannot be resumed with two workers."""

from datasets import Dataset, concatenate_datasets
from torchdata.stateful_dataloader import StatefulDataLoader


def build():
    rows = Dataset.from_dict({"number": range(24)}).to_iterable_dataset(num_shards=2)
    rows = concatenate_datasets([rows.shard(2, 0), rows.shard(2, 1)])
    return StatefulDataLoader(rows, batch_size=2, num_workers=2)


if __name__ == "__main__":
    first, second = build(), build()
    batches = iter(first)
    got = [number for _ in range(2) for number in next(batches)["number"].tolist()]
    second.load_state_dict(first.state_dict())
    got += [number for batch in second for number in batch["number"].tolist()]
    assert sorted(got) == list(range(24)), got
