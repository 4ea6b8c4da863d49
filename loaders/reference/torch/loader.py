"""The subclass. torch checks the arguments, makes the samplers and draws the seeds; we load."""

from __future__ import annotations

import copy
import warnings
import weakref
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Mapping, TypeVar

import torch
from torch.utils.data import IterableDataset, IterDataPipe, MapDataPipe, dataloader
from torch.utils.data.graph_settings import apply_sharding

from .. import arguments as check
from .. import lightning, ranks
from ..digest import digest
from ..generators import Places, global_generators
from ..job import CannotResume, Job, Kind
from ..roster import Roster
from ..worker import Worker
from . import state
from .iterator import SamplerOrder, TorchIterator
from .state import Progress
from .worker import TorchFetcher, TorchTeam

T_co = TypeVar("T_co", covariant=True)


@dataclass
class _Persistent:
    """Kept in `_iterator`, which Lightning clears to stop a loader's workers."""

    roster: Roster
    job: Job
    setup: Any
    user: weakref.ref[TorchIterator]

    def _shutdown_workers(self) -> None:
        """torch has no public way to stop persistent workers, so programs call this."""
        self.roster.close()


# There is no __init__: Lightning and others rebuild a loader from the signature of torch's.
class DataLoader(dataloader.DataLoader, Generic[T_co]):  # type: ignore[misc]
    """`torch.utils.data.DataLoader` with the reference loader's workers, and a `state_dict()`."""

    check_resume = True  # Whether a resumed stream must repeat the samples that it had given.
    _iterator: _Persistent | None
    _newest: Progress | None = None
    _loaded: Progress | None = None
    _refusal = ""  # Why a state of Lightning's does not fit this rank. It may fit the others.

    def __iter__(self) -> TorchIterator:
        self._check_settings()
        lightning.follow_checkpoints()
        saved, refusal, self._refusal = self._loaded, self._refusal, ""
        if not refusal:
            if saved is None or not (saved.unasked and saved.batch):
                return self._begin(saved)
            try:
                iterator = self._begin(saved)
            except CannotResume as error:
                refusal = str(error)
        errors = [refusal] * ranks.process_group()[1]
        if len(errors) > 1:  # Lightning resumes all the ranks here, and they must stay in step.
            torch.distributed.all_gather_object(errors, refusal)
        if not any(errors):
            return iterator
        _warn_of_restart(max(errors))
        return self._begin(None)

    def _begin(self, saved: Progress | None) -> TorchIterator:
        last, generators = self._newest, self._generators()
        kept = self._take_back_workers()
        progress = replace(saved or self._between_epochs())
        progress.unasked = False
        progress.had_data = last is not None and (last.had_data or last.batch > 0)
        with state.borrowing(saved.at_iter if saved else []) as not_put_back:
            if saved is not None and saved.sampler_epoch is not None:
                for sampler in self._epoch_samplers():
                    sampler.set_epoch(saved.sampler_epoch)
            progress.sampler_epoch = next((each.epoch for each in self._epoch_samplers()), None)
            setup = None if kept is None else copy.copy(kept.setup)
            if setup is None and progress.reused_workers:
                setup = _Setup(self)  # A resumed epoch draws only what the saved one did.
            state.set_states(generators, progress.at_iter)
            progress.at_iter = state.states_of(generators)
            setup = self._draw_seeds(setup, progress)
            job = self._new_job(setup) if kept is None else kept.job
            context = check.context(self.multiprocessing_context) if self.num_workers else None
            persistent = bool(self.persistent_workers and self.num_workers)
            roster = Roster(context, persistent, TorchTeam, Worker) if kept is None else kept.roster
            order = SamplerOrder(
                job, False, self._index_sampler, None, setup=setup, generators=generators
            )
            iterator = TorchIterator(order, roster, progress, self)
            not_put_back += iterator.streams_generators
        if roster.persistent:
            self._iterator = _Persistent(roster, job, setup, weakref.ref(iterator))
        self._newest, self._loaded = progress, None
        return iterator

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts workers of its own."""
        return {**vars(self), "_iterator": None}

    def state_dict(self) -> dict[str, Any]:
        """Say how far the newest iterator has come, in values that JSON can hold."""
        progress = self._loaded or self._newest
        if progress is None or progress.finished:
            progress = replace(self._between_epochs(), unasked=bool(progress and progress.unasked))
        return state.to_dict(progress, self._settings())

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Have the next `iter()` continue from `state_dict`."""
        try:
            progress = state.from_dict(state_dict, self._settings())
        except CannotResume as error:
            if not state_dict.get("unasked"):
                raise
            if state_dict["batch"]:
                self._refusal = str(error)
            else:
                _warn_of_restart(error)
            return
        # Lightning gives the first rank's state to all, and they may have been seeded apart.
        progress.foreign = progress.rank != ranks.process_group()[0]
        if not progress.batch:
            progress.delivered = ()
            if progress.foreign:
                progress.at_iter, progress.at_first = [], []
        if progress.foreign or not progress.batch:
            progress.checksums = progress.starts = ()
        if not self.check_resume:
            progress.checksums = ()
        progress.reused_workers &= bool(self.persistent_workers)
        self._loaded, self._iterator, self._refusal = progress, None, ""

    def _check_settings(self) -> None:
        """The checks that torch makes in `iter()`, since these attributes may be assigned to."""
        if not self.num_workers and self.timeout:
            raise AssertionError("a DataLoader without workers requires timeout == 0")
        if self.num_workers and self.prefetch_factor is not None and self.prefetch_factor <= 0:
            raise AssertionError("prefetch_factor must be greater than 0")
        self.check_worker_number_rationality()

    def _take_back_workers(self) -> _Persistent | None:
        """As in torch, a new epoch gets the persistent workers, whose generators run on."""
        kept = self._iterator
        user = None if kept is None else kept.user()
        if user is not None:
            with user.lock:
                user.release()
                user.position.seed += self.num_workers  # For new workers, should it go on.
        if kept is None or kept.roster.idle is None:
            self._iterator = None
        return self._iterator

    def _draw_seeds(self, setup: _Setup | None, progress: Progress) -> _Setup:
        """Make the calls that torch makes, in its order, so that every draw is the same."""
        if setup is not None:
            setup._reset(self)
            progress.epoch = setup._shared_seed or 0
        else:
            setup = _Setup(self)
            progress.epoch = setup._shared_seed or 0
            if self.num_workers:
                setup._reset(self)
        progress.seed = setup._base_seed
        streams = isinstance(self.dataset, IterableDataset)
        if progress.resumed and (progress.batch or progress.reused_workers) and not streams:
            # With the old seed, new workers would repeat the first draws. A stream replays those.
            progress.seed ^= digest([progress.batch, progress.at_iter])
        if progress.resumed and progress.reused_workers:
            # Persistent workers draw no seed, so the generators may stand still between epochs.
            progress.restarts += not (streams and progress.batch)
            progress.seed ^= digest([progress.restarts]) if progress.restarts else 0
        return setup

    def _new_job(self, setup: _Setup) -> Job:
        dataset, init = self.dataset, self.worker_init_fn
        streams = isinstance(dataset, IterableDataset)
        if isinstance(dataset, (IterDataPipe, MapDataPipe)):
            where = setup._world_size, setup._rank
            init = partial(dataloader._sharding_worker_init_fn, init, *where)
            if not self.num_workers:
                apply_sharding(dataset, *where)
        return Job(
            dataset=dataset,
            kind=Kind.SHARDED if streams else Kind.MAP,
            batch_size=self.batch_size,
            batched=self.batch_sampler is not None,
            drop_last=self.drop_last,
            collate_fn=self.collate_fn,
            worker_init_fn=init,
            num_workers=self.num_workers,
            fetcher_class=TorchFetcher,
            identity=setup._rank,
            # A replay in the caller's process must not rewind the caller's own generators.
            places=Places.search(dataset) if streams and self.num_workers else Places(),
        )

    def _between_epochs(self) -> Progress:
        return Progress(
            0,
            rank=ranks.process_group()[0],
            reused_workers=self._iterator is not None,
            restarts=self._newest.restarts if self._newest else 0,
            at_iter=state.states_of(self._generators()),
        )

    def _samplers(self) -> list[Any]:
        batch_sampler = self.batch_sampler
        return [self.sampler, batch_sampler, getattr(batch_sampler, "sampler", None)]

    def _epoch_samplers(self) -> list[Any]:
        told = [each for each in self._samplers() if hasattr(each, "set_epoch")]
        return [each for each in told if isinstance(getattr(each, "epoch", None), int)]

    def _generators(self) -> list[Any]:
        held = [getattr(each, "generator", None) for each in (self, *self._samplers())]
        own = {id(each): each for each in held if isinstance(each, torch.Generator)}
        return [*global_generators(), *own.values()]

    def _settings(self) -> dict[str, Any]:
        """What must be unchanged for a count of batches to mean the same samples."""
        streams = isinstance(self.dataset, IterableDataset)
        return {
            "length": None if streams else check.length_of(self.dataset),
            "batch_size": self.batch_size,
            "drop_last": self.drop_last,
            "num_workers": self.num_workers if streams else None,
            "world_size": ranks.process_group()[1],
            "generators": len(self._generators()) - len(global_generators()),
        }


def _warn_of_restart(error: object) -> None:
    """With torch's loader Lightning would have had no state, and have started the data again."""
    warnings.warn(f"the epoch's data starts again: {error}", RuntimeWarning, stacklevel=3)


class _Setup(dataloader._BaseDataLoaderIter):  # type: ignore[misc]
    """The part of torch's iterators that starts the sampler, draws seeds and decides on pinning."""

    def __copy__(self) -> _Setup:
        twin = object.__new__(_Setup)
        twin.__dict__ = dict(vars(self))
        return twin
