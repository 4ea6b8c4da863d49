"""The options of `StreamingDataset`, and the datasets that wrap it.

Left out: remote storage, encryption, compression, tokens, Parquet, windows of time series, lookup
by key, VizTracer, and resuming on another number of ranks. Also iceoryx2, which keeps files outside
TMPDIR, and takes a worker that needs 3 s to exit for a crash.
"""

from __future__ import annotations

import os
import pickle
from typing import Any, Callable, Iterator

import litdata

from loadercheck import variant
from loadercheck.fixtures.caches import limited_cache
from loadercheck.fixtures.scenarios import Step
from loadercheck.fixtures.stored import stored
from loadercheck.fixtures.sync import scratch

from .._checkpoints import state_before_first_epoch  # noqa: F401
from . import chunks

Another = Callable[[], Any]
# With drop_last each dataset drops a batch of its own, which is not what the model says.
KEEP_ALL = {"drop_last": False}
TO_THE_END = {"exhaustion_policy": "redistribute"}


# Alone, since two datasets in one cache folder would evict each other's chunks.
@variant("settings", settings={"new_process": False}, holds_resources=True, alone=True)
def small_cache(settings: dict[str, Any]) -> dict[str, Any]:
    # With this prefix a local folder counts as remote, so its chunks are copied to the cache.
    remote = f"local:{settings['input_dir']}"
    cache = str(limited_cache(100, "*.bin"))
    return {**settings, "input_dir": remote, "cache_dir": cache, "max_cache_size": 100}


@variant("settings", settings={"order": "shuffle"})
def shuffle_in_windows(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "item_shuffle_window": 4}


@variant("settings", settings={"ranks": (2, 3, 4)}, without=["equal_steps"])
def keep_last(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "drop_last": False}


@variant("samples", model="twice", settings=KEEP_ALL)
def combined(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset([samples, another()])


def first(pair: Any) -> Any:
    return pair[0]


@variant("samples")
def parallel(samples: Any, another: Another) -> Any:
    return litdata.ParallelStreamingDataset([samples, another()], transform=first)


@variant("samples", alone=True)
def split(samples: Any) -> Any:
    return litdata.train_test_split(samples, [1.0], shuffle=False)[0]


@variant("samples", model="twice", settings=KEEP_ALL, alone=True)
def combined_in_whole_batches(samples: Any, another: Another) -> Any:
    sources = {"a": samples, "b": another()}
    return litdata.CombinedStreamingDataset(
        sources, batching_method="per_stream", rng_mode="counter"
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True)
def combined_by_schedule(samples: Any, another: Another) -> Any:
    schedule = litdata.WeightSchedule.linear([(0, [0.7, 0.3]), (10, [0.3, 0.7])])
    return litdata.CombinedStreamingDataset(
        [samples, another()], weight_schedule=schedule, exhaustion_policy="redistribute"
    )


@variant("settings")
def decode_one_by_one(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "batch_decode": 0, "item_shuffle_window": "full"}


@variant("settings", settings={"ranks": (2, 3, 4)})
def canonical_nodes(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "num_canonical_nodes": 2}


@variant("loader_settings", holds_resources=True, alone=True)
def threads(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "backend": "thread", "timeout": 120 if settings["num_workers"] else 0}


@variant("loader_settings")
def coalesce_shared_memory(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "shm_coalesce": True, "shm_coalesce_threshold_bytes": 0}


@variant("settings", settings={"order": "shuffle"}, alone=True)
def as_on_a_network_disk(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["LITDATA_POSIX_FAST"] = "1"  # Each rank is a new process.
    return settings


@variant("settings", settings={"order": "shuffle", "ranks": (2, 4)}, alone=True)
def two_nodes(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["NNODES"] = "2"
    return settings


@variant("settings", alone=True)
def without_mmap(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["LITDATA_POSIX_FAST"] = "0"
    return {**settings, "force_override_state_dict": True}


@variant("samples", model="after_3", settings={"order": "plain"}, alone=True)
def subset(samples: Any) -> Any:
    return samples.subset(slice(3, None))


@variant("samples", alone=True)
def transform(samples: Any) -> Any:
    return litdata.StreamingDataset(samples.input_dir, seed=samples.seed, transform=samples.lookup)


# The threads read whole batches at once, from a dataset that is no subclass.
@variant("samples", includes=[threads], alone=True)
def transform_in_threads(samples: Any) -> Any:
    steps = [int, samples.lookup]
    return litdata.StreamingDataset(samples.input_dir, seed=samples.seed, transform=steps)


@variant("samples", model="thrice", settings=KEEP_ALL, includes=[threads], alone=True)
def combined_in_threads(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset([samples, another(), another()], max_cache_size="1GB")


@variant("samples", model="twice", settings=KEEP_ALL, alone=True)
def combined_in_lanes(samples: Any, another: Another) -> Any:
    sources = {"a": samples, "b": another()}
    return litdata.CombinedStreamingDataset(sources, samples.seed, num_lanes=4, rng_mode="counter")


@variant("samples", model="thrice", settings=KEEP_ALL, alone=True)
def combined_with_repeats(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset(
        {"a": samples, "b": another()},
        weights={"a": 0.6, "b": 0.4},
        exhaustion_policy={"a": "reshuffle_on_repeat", "b": "redistribute"},
        max_repeats={"a": 1},
    )


@variant("samples", model="twice", settings=KEEP_ALL, without=["workers_read"], alone=True)
def combined_by_tokens(samples: Any, another: Another) -> Any:
    # It reads some samples beforehand, to count their tokens.
    return litdata.CombinedStreamingDataset(
        [samples, another()], weights=[0.7, 0.3], weight_mode="tokens", **TO_THE_END
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True)
def combined_with_cooldown(samples: Any, another: Another) -> Any:
    early, late = {"a": 0.8, "b": 0.2}, {"a": 0.2, "b": 0.8}
    return litdata.CombinedStreamingDataset(
        {"a": samples, "b": another()},
        weights=litdata.WeightSchedule.cooldown(early, late, start_at=4, end_at=40, unit="tokens"),
        tokens_per_byte={"a": 0.25, "b": 0.5},
        exhaustion_policy=["redistribute", "redistribute"],
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True)
def combined_by_milestones(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset(
        [samples, another()],
        weights={0: [0.8, 0.2], 10: [0.2, 0.8]},
        weight_mode="tokens",
        tokens_per_sample=[3, 5],
        **TO_THE_END,
    )


@variant("loader", model="twice", settings=KEEP_ALL, includes=[combined], alone=True)
def weight_scheduler(loader: Any) -> Any:
    loader.scheduler = litdata.LinearWeightScheduler(loader, end_weights=[0.2, 0.8], total_iters=4)
    loader.scheduler.step()
    return loader


def first_after_a_draw(pair: Any, generators: dict[str, Any]) -> Any:
    generators["numpy"].random()
    return pair[0]


# Each worker yields an equal part of the length, so its share has to be that long.
EVEN_SHARES = {"ranks": 1, "length": (48, 96), "batch_size": (4, 2, 1)}


# With resume=False every epoch is the first, as its docs say.
@variant("samples", model="twice", settings=EVEN_SHARES, without=["seeded_order"], alone=True)
def parallel_with_length(samples: Any, another: Another) -> Any:
    return litdata.ParallelStreamingDataset(
        [samples, another()], length=2 * len(samples), transform=first_after_a_draw, resume=False
    )


@variant("loader_settings", alone=True)
def profiled(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "profile_cprofile": True, "profile_dir": str(scratch())}


# Workers share out the room only in a cache of at least 10 MiB, which the data must overflow.
# After an epoch that is left early it may hang, as the prefetch races: see docs/discoveries.md.
WHOLE_EPOCHS = {"length": (48, 60, 96), "steps": ((Step(), Step()), (Step(),))}


@variant("settings", settings=WHOLE_EPOCHS, alone=True)
def large_cache(settings: dict[str, Any], length: int) -> dict[str, Any]:
    remote, limit = f"local:{stored(chunks.write_padded, length, 12)}", 10 << 20
    cache = {"cache_dir": str(limited_cache(limit, "*.bin")), "max_cache_size": limit}
    return {**settings, **cache, "input_dir": remote, "transform": first}


@variant("samples", model="twice", settings=KEEP_ALL, without=["workers_read"], alone=True)
def combined_and_pickled(samples: Any, another: Another) -> Any:
    samples[0]  # It has read before, and so has an open reader.
    return pickle.loads(pickle.dumps(litdata.CombinedStreamingDataset([samples, another()])))


class ChangesWeights:
    """A training loop that changes the mix as it goes, and then goes back to the first."""

    def __init__(self, loader: Any) -> None:
        self.loader, self.mix = loader, loader.dataset

    def __iter__(self) -> Iterator[Any]:
        self.mix.set_weights({"a": 0.9})
        for step, batch in enumerate(self.loader):
            yield batch
            if step == 0:
                self.mix.set_weights(self.mix.get_weights()[::-1])
            elif step == 2:
                self.mix.clear_live_weights()
        self.mix.close()


@variant(
    "loader",
    model="twice",
    settings=KEEP_ALL,
    without=["seeded_order", "resumes"],  # When a worker sees the weights is a matter of timing.
    includes=[combined_in_whole_batches],
    alone=True,
)
def live_weights(loader: Any) -> Any:
    return ChangesWeights(loader)


@variant("settings", alone=True)
def with_timing(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["LITDATA_TIMING"] = "1"  # The loader then counts its batches in another loop.
    return settings


@variant("samples", includes=[without_mmap, threads], alone=True)
def threads_without_mmap(samples: Any) -> Any:
    return litdata.StreamingDataset(samples.input_dir, seed=samples.seed, transform=samples.lookup)
