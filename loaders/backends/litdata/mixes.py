"""The variants that mix datasets: `CombinedStreamingDataset` and `ParallelStreamingDataset`."""

from __future__ import annotations

import pickle
from typing import Any, Callable, Iterator

import litdata

from loadercheck import variant

Another = Callable[[], Any]
# With drop_last each dataset drops a batch of its own, which is not what the model says.
KEEP_ALL = {"drop_last": False}
TO_THE_END = {"exhaustion_policy": "redistribute"}


def first(pair: Any) -> Any:
    return pair[0]


@variant("samples", model="twice", settings=KEEP_ALL, reorders=True)
def combined(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset([samples, another()])


@variant("samples")
def parallel(samples: Any, another: Another) -> Any:
    return litdata.ParallelStreamingDataset([samples, another()], transform=first)


@variant("samples", model="twice", settings=KEEP_ALL, alone=True, reorders=True)
def combined_in_whole_batches(samples: Any, another: Another) -> Any:
    sources = {"a": samples, "b": another()}
    return litdata.CombinedStreamingDataset(
        sources, batching_method="per_stream", rng_mode="counter"
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True, reorders=True)
def combined_by_schedule(samples: Any, another: Another) -> Any:
    schedule = litdata.WeightSchedule.linear([(0, [0.7, 0.3]), (10, [0.3, 0.7])])
    return litdata.CombinedStreamingDataset(
        [samples, another()], weight_schedule=schedule, exhaustion_policy="redistribute"
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True, reorders=True)
def combined_in_lanes(samples: Any, another: Another) -> Any:
    sources = {"a": samples, "b": another()}
    return litdata.CombinedStreamingDataset(sources, samples.seed, num_lanes=4, rng_mode="counter")


@variant("samples", model="thrice", settings=KEEP_ALL, alone=True, reorders=True)
def combined_with_repeats(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset(
        {"a": samples, "b": another()},
        weights={"a": 0.6, "b": 0.4},
        exhaustion_policy={"a": "reshuffle_on_repeat", "b": "redistribute"},
        max_repeats={"a": 1},
    )


@variant(
    "samples", model="twice", settings=KEEP_ALL, without=["workers_read"], alone=True, reorders=True
)
def combined_by_tokens(samples: Any, another: Another) -> Any:
    # It reads some samples beforehand, to count their tokens.
    return litdata.CombinedStreamingDataset(
        [samples, another()], weights=[0.7, 0.3], weight_mode="tokens", **TO_THE_END
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True, reorders=True)
def combined_with_cooldown(samples: Any, another: Another) -> Any:
    early, late = {"a": 0.8, "b": 0.2}, {"a": 0.2, "b": 0.8}
    return litdata.CombinedStreamingDataset(
        {"a": samples, "b": another()},
        weights=litdata.WeightSchedule.cooldown(early, late, start_at=4, end_at=40, unit="tokens"),
        tokens_per_byte={"a": 0.25, "b": 0.5},
        exhaustion_policy=["redistribute", "redistribute"],
    )


@variant("samples", model="twice", settings=KEEP_ALL, alone=True, reorders=True)
def combined_by_milestones(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset(
        [samples, another()],
        weights={0: [0.8, 0.2], 10: [0.2, 0.8]},
        weight_mode="tokens",
        tokens_per_sample=[3, 5],
        **TO_THE_END,
    )


@variant("loader", model="twice", settings=KEEP_ALL, includes=[combined], alone=True, reorders=True)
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


@variant(
    "samples", model="twice", settings=KEEP_ALL, without=["workers_read"], alone=True, reorders=True
)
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
    reorders=True,
)
def live_weights(loader: Any) -> Any:
    return ChangesWeights(loader)
