"""The settings of `WebDataset`, its filters, and its mixers. A record is `{"cls": n}`.

Left out: remote shards, drawing several shards with replacement, media decoders, LMDB, and
`MultiShardSample`, which is obsolete.
"""

from __future__ import annotations

import gzip
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
import webdataset as wds

from loadercheck import variant
from loadercheck.fixtures.sync import scratch

Records = Any
ONE_FILE = {"shards": 1, "ranks": 1, "order": "plain"}  # Each worker counts for itself.
# Of two files, one holds only odd numbers. A filter leaves its worker or rank with nothing.
UNEVEN = ["workers_read", "equal_steps"]


def same(value: Any) -> Any:
    return value


def as_record(values: Any) -> dict[str, Any]:
    return {"cls": values[0]}


def is_even(record: dict[str, Any]) -> bool:
    return bool(record["cls"] % 2 == 0)


def read_number(stream: Any) -> int:
    return int(stream.read())


def is_label(name: str) -> bool:
    return name.endswith((".cls", ".npy"))


@variant("settings", alone=True)  # Others expect a list of files.
def brace_notation(settings: dict[str, Any]) -> dict[str, Any]:
    last = Path(settings["urls"][-1])
    return {**settings, "urls": f"{last.parent}/{{0000..{last.stem}}}.tar"}


@variant("settings", holds_resources=True)
def piped(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "urls": [f"pipe:cat {path}" for path in settings["urls"]]}


@variant("settings", alone=True)
def file_cache(settings: dict[str, Any]) -> dict[str, Any]:
    urls = [f"pipe:cat {path}" for path in settings["urls"]]
    cache = {"cache_dir": str(scratch()), "cache_size": 1 << 30}
    return {**settings, **cache, "urls": urls}


@variant("settings", settings={"order": "shuffle"})
def shuffle_shards(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "shardshuffle": 100, "detshuffle": True, "seed": 0}


@variant("settings")
def select_files(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "select_files": is_label, "rename_files": same}


def spelled_out(urls: list[str], nodesplitter: Any = wds.split_by_node, **others: Any) -> Records:
    shards = wds.SimpleShardList(urls)
    stages = wds.DataPipeline(shards, nodesplitter, wds.split_by_worker, wds.tarfile_to_samples())
    return wds.FluidWrapper(stages)


@variant("reader", settings={"ranks": 1}, alone=True)
def data_pipeline(reader: Any) -> Any:
    return spelled_out


def resampled_once(urls: list[str], **others: Any) -> Records:
    shards = wds.ResampledShards(urls[0], nshards=1, deterministic=True)
    return wds.FluidWrapper(wds.DataPipeline(shards, wds.split_by_worker, wds.tarfile_to_samples()))


@variant("reader", settings=ONE_FILE, alone=True)
def resample_one_shard(reader: Any) -> Any:
    return resampled_once


@variant("decoded")
def xdecode(decoded: Records, undecoded: Records) -> Records:
    return undecoded.xdecode(cls=read_number)


@variant("records", model="even", without=UNEVEN)
def select(records: Records) -> Records:
    return records.select(is_even)


def with_weight(record: dict[str, Any]) -> dict[str, Any]:
    return {**record, "weight": 1}


@variant("records")
def rename(records: Records) -> Records:
    weighted = records.map(with_weight)
    renamed = weighted.rename(scale="weight").rename(label="cls")  # Each keeps the other fields.
    return renamed.map_dict(label=same).rename_keys(cls="label")


@variant("records")
def tuples(records: Records) -> Records:
    return records.to_tuple("label;cls").map_tuple(same).map(as_record)


@variant("records", alone=True)  # Others drop the `__key__` that `associate` needs.
def extract_keys(records: Records) -> Records:
    return records.compose(wds.associate({})).extract_keys("cls").map(as_record)


@variant("records")
def batch_then_unbatch(records: Records) -> Records:
    return records.batched(3).unbatched().listed(5).unlisted()


@variant("records")
def batch_tuples_then_unbatch(records: Records) -> Records:
    return records.to_tuple("cls").batched(3).unbatched().map(as_record)


@variant("records", model="after_3", settings=ONE_FILE, alone=True)
def slice_records(records: Records) -> Records:
    return records.slice(3, None)


@variant("records", model="twice", alone=True)
def repeat_twice(records: Records) -> Records:
    return wds.FluidWrapper(records.repeat(2))


@variant("records", model="first_20", settings={**ONE_FILE, "length": (25, 48, 60)}, alone=True)
def with_epoch(records: Records) -> Records:
    return wds.FluidWrapper(records.with_length(20, silent=True).with_epoch(20))


@variant("records")
def log_keys(records: Records) -> Records:
    return records.log_keys(str(scratch() / "keys"))


@variant("records", settings={"order": "plain"})
def memory_cache(records: Records) -> Records:
    return records.rsample(1.0).mcached()


@variant("records", model="each_twice", settings={"ranks": 1})
def round_robin_to_shortest(records: Records) -> Records:
    return wds.FluidWrapper(wds.RoundRobin([records, records]))


@variant("records", model="each_twice")
def round_robin(records: Records) -> Records:
    return wds.FluidWrapper(wds.RoundRobin([records, records], longest=True))


# It draws from Python's generator, so its order follows no seed of the pipeline.
@variant("records", model="twice", without=["seeded_order"], reorders=True)
def random_mix(records: Records) -> Records:
    return wds.FluidWrapper(wds.RandomMix([records, records], [0.7, 0.3], longest=True))


@variant("settings", alone=True)
def folder_from_environment(settings: dict[str, Any]) -> dict[str, Any]:
    paths = list(map(Path, settings["urls"]))
    os.environ["WDS_FOLDER"] = str(paths[0].parent)
    return {**settings, "urls": "::".join(f"${{FOLDER}}/{path.name}" for path in paths)}


@variant("settings", alone=True)
def compressed(settings: dict[str, Any]) -> dict[str, Any]:
    folder = scratch()
    for path in map(Path, settings["urls"]):
        (folder / f"{path.stem}.tgz").write_bytes(gzip.compress(path.read_bytes()))
    urls = [f"pipe:cat {path}" for path in sorted(folder.iterdir())]
    return {**settings, "urls": urls, "cache_dir": str(scratch())}


@variant("settings", settings={"ranks": 1}, alone=True)
def skip_missing_shard(settings: dict[str, Any]) -> dict[str, Any]:
    urls = [*settings["urls"], str(scratch() / "missing.tar")]
    return {**settings, "urls": urls, "handler": wds.ignore_and_continue}


@variant("settings", settings={"ranks": 1}, alone=True)
def skip_damaged_shard(settings: dict[str, Any]) -> dict[str, Any]:
    damaged = scratch() / "damaged.tar"
    damaged.write_bytes(b"not a tar file" * 100)
    urls = [*settings["urls"], str(damaged)]
    return {**settings, "urls": urls, "handler": wds.ignore_and_continue}


def through_own_cache(urls: Any) -> Any:
    """Workers that share a cache may evict a shard that another is about to open."""
    return wds.cache.FileCache(str(scratch()), cache_size=1, cache_cleanup_interval=0)(urls)


def through_small_cache(urls: list[str], **others: Any) -> Records:
    shards = wds.SimpleShardList([f"pipe:cat {url}" for url in urls], seed=0)
    files = [wds.tariterators.tar_file_expander, wds.tariterators.group_by_keys]
    return wds.FluidWrapper(wds.DataPipeline(shards, wds.split_by_worker, through_own_cache, files))


@variant("reader", settings={"ranks": 1, "shards": (5, 3)}, alone=True)
def evict_from_cache(reader: Any) -> Any:
    return through_small_cache


def taken_from_folder(urls: list[str], **others: Any) -> Records:
    def copies(source: Any = None) -> Any:
        folder = scratch()
        for url in wds.split_by_worker(urls):
            shutil.copy(url, folder)
        return iter(wds.shardlists.DirectoryShardList(f"{folder}/", "*.tar", None, mode="keep"))

    return wds.FluidWrapper(wds.DataPipeline(copies, wds.tarfile_to_samples()))


# It takes the files in random order, by no seed.
@variant("reader", settings={"ranks": 1}, without=["seeded_order"], alone=True)
def watched_folder(reader: Any) -> Any:
    return taken_from_folder


def fail_if_odd(value: Any) -> Any:
    if value % 2:
        raise ValueError("an odd number")
    return value


@variant("records", model="even", without=UNEVEN)
def skip_errors(records: Records) -> Records:
    return records.map_dict(cls=fail_if_odd, handler=wds.ignore_and_continue)


@variant("records", model="even", without=UNEVEN)
def skip_errors_in_tuples(records: Records) -> Records:
    checked = records.to_tuple("cls cls").map_tuple(fail_if_odd, handler=wds.ignore_and_continue)
    return checked.map(as_record)


def keep_if_even(record: dict[str, Any]) -> dict[str, Any] | None:
    return record if is_even(record) else None


@variant("records", model="even", without=UNEVEN)
def map_to_none(records: Records) -> Records:
    return records.map(keep_if_even)


@variant("decoded")
def decode_as_stage(decoded: Records, undecoded: Records) -> Records:
    return undecoded.compose(wds.decode(), wds.info(n=1))


def as_arrays(values: Any) -> Any:
    return wds.transform_with([values[0], values[0]], [torch.tensor, np.array])


@variant("records")
def batch_arrays_then_unbatch(records: Records) -> Records:
    return records.to_tuple("cls").map(as_arrays).batched(3).unbatched().map(as_record)


@variant("records", model="first_20", settings={**ONE_FILE, "length": (21, 22, 23)}, alone=True)
def drop_partial_batch(records: Records) -> Records:
    return records.batched(4, partial=False).unbatched()
