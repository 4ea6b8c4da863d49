"""A resumed, shuffled IterableDataset repeats samples. Its docs say only that it loses some."""

from itertools import islice

from datasets import Dataset


def rows():
    table = Dataset.from_dict({"index": range(4096)})
    return table.to_iterable_dataset().shuffle(seed=0).map(dict)


if __name__ == "__main__":
    first, second = rows(), rows()
    samples = iter(first)
    before = {row["index"] for row in islice(samples, 1200)}
    second.load_state_dict(first.state_dict())
    again = before & {row["index"] for row in second}
    assert not again, f"{len(again)} samples came both before and after the restore"
