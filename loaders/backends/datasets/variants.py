"""The sources, operators and formats of `IterableDataset`. A row is `{"index": n}`.

Left out: remote files, Spark, Polars, media decoding, and the writers. Also an async `map`, which
never closes its event loop, so that the collector decides whether an error is printed.
"""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any, Iterator

import datasets

from loadercheck import variant
from loadercheck.fixtures.stored import stored

from .._checkpoints import state_before_first_epoch  # noqa: F401

Rows = Any
# With several shards, `take` and `skip` divide their count among the workers.
ONE_SHARD = {"shards": 1}


def same(row: Any) -> Any:
    return row


def generate(parts: list[list[int]]) -> Iterator[dict[str, int]]:
    yield from ({"index": index} for part in parts for index in part)


def write_parquet(folder: Path, parts: list[range]) -> None:
    for number, part in enumerate(parts):
        table = datasets.Dataset.from_dict({"index": list(part)})
        table.to_parquet(folder / f"{number:03}.parquet", batch_size=4)


def write_csv(folder: Path, parts: list[range]) -> None:
    for number, part in enumerate(parts):
        (folder / f"{number:03}.csv").write_text("\n".join(["index", *map(str, part)]))


def files_in(folder: Path) -> list[str]:
    return sorted(map(str, folder.iterdir()))


@variant("source")
def from_generator(rows: Rows, length: int, shards: int) -> Rows:
    parts = [list(range(shard, length, shards)) for shard in range(shards)]
    return datasets.IterableDataset.from_generator(generate, gen_kwargs={"parts": parts})


@variant("source")
def from_dict(rows: Rows, length: int, shards: int) -> Rows:
    return datasets.IterableDataset.from_dict({"index": list(range(length))}, num_shards=shards)


@variant("source", holds_resources=True)
def parquet_files(rows: Rows, length: int, shards: int) -> Rows:
    files = files_in(stored(write_parquet, length, shards))
    return datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)


# With several shards, set_epoch shuffles them.
@variant("source", reorders=True)
def parquet_resharded(rows: Rows, length: int, shards: int) -> Rows:
    files = files_in(stored(write_parquet, length, shards))
    return datasets.IterableDataset.from_parquet(files).reshard()


@variant("source")
def csv_files(rows: Rows, length: int, shards: int) -> Rows:
    files = files_in(stored(write_csv, length, shards))
    return datasets.load_dataset(
        "csv", data_files=files, split="train", streaming=True, chunksize=5
    )


@variant("source", settings={"shards": 1, "ranks": 1}, alone=True)
def operators_without_arrow(rows: Rows, length: int) -> Rows:
    # A generator's rows are Python objects, for which each operator has other code.
    parts = [list(range(length))]
    rows = datasets.IterableDataset.from_generator(generate, gen_kwargs={"parts": parts})
    return datasets.concatenate_datasets([rows.take(1), rows.skip(1)]).repeat(1)


@variant("source")
def from_list(rows: Rows, length: int, shards: int) -> Rows:
    listed = [{"index": index} for index in range(length)]
    return datasets.IterableDataset.from_list(listed, num_shards=shards)


@variant("rows")
def numpy_format(rows: Rows) -> Rows:
    return rows.with_format("numpy")


@variant("rows")
def map_rows(rows: Rows) -> Rows:
    return rows.map(same)


@variant("rows")
def map_batches(rows: Rows) -> Rows:
    return rows.map(same, batched=True, batch_size=5)


@variant("rows")
def map_arrow(rows: Rows) -> Rows:
    return rows.with_format("arrow").map(same, batched=True, batch_size=5).with_format("numpy")


def each_row_twice(batch: dict[str, list[int]]) -> dict[str, list[int]]:
    return {"index": batch["index"] * 2}


@variant("rows", model="twice", reorders=True)
def map_to_more_rows(rows: Rows) -> Rows:
    return rows.map(each_row_twice, batched=True, batch_size=5)


def is_even(index: Any) -> Any:
    return index % 2 == 0


@variant("rows", model="even")
def filter_rows(rows: Rows) -> Rows:
    return rows.filter(is_even, input_columns="index")


@variant("rows", model="even")
def filter_batches(rows: Rows) -> Rows:
    batches = rows.with_format("numpy")
    return batches.filter(is_even, input_columns="index", batched=True, batch_size=5)


def are_even(table: Any) -> list[bool]:
    return [is_even(index) for index in table["index"].to_pylist()]


@variant("rows", model="even")
def filter_arrow(rows: Rows) -> Rows:
    kept = rows.with_format("arrow").filter(are_even, batched=True, batch_size=5)
    return kept.select_columns("index").with_format("numpy")


def unbatch(batches: dict[str, list[list[int]]]) -> dict[str, list[int]]:
    return {"index": [index for batch in batches["index"] for index in batch]}


@variant("rows")
def batch_then_unbatch(rows: Rows) -> Rows:
    return rows.batch(3).map(unbatch, batched=True, batch_size=2)


@variant("rows")
def change_columns(rows: Rows) -> Rows:
    renamed = rows.rename_column("index", "id").rename_columns({"id": "index"})
    return renamed.cast_column("index", datasets.Value("int32")).select_columns("index")


@variant("rows", settings=ONE_SHARD, alone=True)
def add_then_remove_column(rows: Rows) -> Rows:
    features = datasets.Features(index=datasets.Value("int32"))
    return (
        rows.add_column("extra", range(1000)).remove_columns("extra").cast(features).decode(False)
    )


@variant("rows", alone=True)
def pickled(rows: Rows) -> Rows:
    return pickle.loads(pickle.dumps(rows))


@variant("rows", alone=True)
def reshard_last(rows: Rows) -> Rows:
    changed = rows.map(same).filter(bool).select_columns("index").repeat(1).with_format("numpy")
    return datasets.concatenate_datasets([changed]).reshard()


@variant("rows")
def repeat_once(rows: Rows) -> Rows:
    return rows.repeat(1)


@variant("rows", model="twice")
def repeat_twice(rows: Rows) -> Rows:
    return rows.repeat(2)


@variant("rows", model="first_20", settings=ONE_SHARD, alone=True)
def take(rows: Rows) -> Rows:
    return rows.take(20)


@variant("rows", model="after_3", settings=ONE_SHARD, alone=True)
def skip(rows: Rows) -> Rows:
    return rows.skip(3)


@variant("rows")
def take_all_and_skip_none(rows: Rows) -> Rows:
    return rows.take(10_000).skip(0)


@variant("rows")
def shard_then_concatenate(rows: Rows) -> Rows:
    count = min(rows.num_shards, 2)
    return datasets.concatenate_datasets([rows.shard(count, index) for index in range(count)])


@variant("rows", model="twice")
def concatenate(rows: Rows) -> Rows:
    return datasets.concatenate_datasets([rows, rows])


@variant("rows")
def concatenate_columns(rows: Rows) -> Rows:
    return datasets.concatenate_datasets([rows, rows.rename_column("index", "copy")], axis=1)


@variant("rows", model="each_twice")
def interleave(rows: Rows) -> Rows:
    return datasets.interleave_datasets([rows, rows], stopping_strategy="all_exhausted")


@variant("rows", model="twice", reorders=True)
def interleave_at_random(rows: Rows) -> Rows:
    how = "all_exhausted_without_replacement"
    return datasets.interleave_datasets([rows, rows], [0.7, 0.3], seed=0, stopping_strategy=how)


@variant("shuffled", settings={"order": "shuffle"})
def small_shuffle_buffer(shuffled: Rows, rows: Rows, seed: int) -> Rows:
    return rows.shuffle(seed=seed, buffer_size=8)


@variant("share", settings={"ranks": (2, 3, 4)})
def split_by_examples(share: Rows, rows: Rows, rank: int, world_size: int) -> Rows:
    from datasets.distributed import split_dataset_by_node

    return split_dataset_by_node(rows, rank, world_size, strategy="examples")


def with_place(rows: Any, places: Any) -> Any:
    return {"place": places}


@variant("rows")
def map_with_indices(rows: Rows) -> Rows:
    return rows.map(with_place, with_indices=True).map(same, remove_columns="place")


def with_place_column(table: Any, places: list[int]) -> Any:
    return table.append_column("place", [places])


@variant("rows")
def map_arrow_with_indices(rows: Rows) -> Rows:
    batches = {"batched": True, "batch_size": 5}
    placed = rows.with_format("arrow").map(with_place_column, with_indices=True, **batches)
    return placed.map(same, remove_columns="place", **batches).with_format("numpy")


@variant("rows")
def map_pandas(rows: Rows) -> Rows:
    return rows.with_format("pandas").map(same, batched=True, batch_size=5).with_format("numpy")


@variant("rows")
def map_in_one_batch(rows: Rows) -> Rows:
    return rows.with_format("numpy").map(same, batched=True, batch_size=None)


@variant("source", alone=True)
def generator_as_arrow(rows: Rows, length: int, shards: int) -> Rows:
    parts = [list(range(shard, length, shards)) for shard in range(shards)]
    rows = datasets.IterableDataset.from_generator(generate, gen_kwargs={"parts": parts})
    return rows.with_format("arrow").map(same, batched=True, batch_size=5).with_format("numpy")


def with_group(row: dict[str, int]) -> dict[str, int]:
    return {"group": row["index"] // 4}


@variant("rows", alone=True)
def batch_by_column(rows: Rows) -> Rows:
    batches = rows.map(with_group).batch(by_column="group").select_columns("index")
    return batches.map(unbatch, batched=True, batch_size=2)


@variant("rows")
def concatenate_arrow_columns(rows: Rows) -> Rows:
    both = datasets.concatenate_datasets([rows, rows.rename_column("index", "twin")], axis=1)
    return both.with_format("numpy")


@variant("rows", model="twice", alone=True, reorders=True)
def reshard_interleaved(rows: Rows) -> Rows:
    return interleave.function(rows).reshard()


@variant("rows", alone=True)
def reshard_columns(rows: Rows) -> Rows:
    return concatenate_columns.function(rows).reshard()
