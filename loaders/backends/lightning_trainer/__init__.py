"""Lightning's `Trainer.fit`, with a model of one weight that notes each batch."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Callable, Iterable

import lightning.pytorch as pl
import torch
import torch._dynamo  # An optimizer imports it, which would take each rank a second.
from torch.utils.data import DataLoader, IterableDataset

from loadercheck import Unsupported

from .._fit import END_EPOCH, EPOCH_ENDED, MOST_EPOCHS, SAVE, Fit, TrainerBackend
from .._launched import require_launched_as
from . import variants

logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)


class Model(pl.LightningModule):  # type: ignore[misc]
    def __init__(self, make_loader: Callable[[], Any]) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.make_loader, self.ends_epoch = make_loader, False

    def train_dataloader(self) -> Any:
        return self.make_loader()

    def val_dataloader(self) -> Any:
        return DataLoader(range(8), batch_size=2)

    def on_train_batch_start(self, batch: Any, index: int) -> int | None:
        ends, self.ends_epoch = self.ends_epoch, False
        return -1 if ends else None

    def training_step(self, batch: Any) -> Any:
        return self.weight * 0

    def validation_step(self, batch: Any) -> None:
        pass

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Pauses(pl.callbacks.Checkpoint):  # type: ignore[misc]
    """As a `Checkpoint`, it is called at the moments when `ModelCheckpoint` is."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def on_train_batch_end(self, trainer: Any, model: Any, loss: Any, batch: Any, _: int) -> None:
        model.ends_epoch = self._pause(trainer, batch, "step") == END_EPOCH

    def on_train_epoch_end(self, trainer: Any, model: Any) -> None:
        model.ends_epoch = False
        self._pause(trainer, EPOCH_ENDED, "epoch")

    def _pause(self, trainer: Any, event: object, name: str) -> str:
        order = self.fit.pause(event)
        while order == SAVE:
            job = trainer.strategy.broadcast(os.getpid())
            self.fit.checkpoint = str(
                Path(gettempdir(), f"{job}-{name}-{trainer.global_step}.ckpt")
            )
            trainer.save_checkpoint(self.fit.checkpoint)
            order = self.fit.pause(None)
        return order


class LightningFit(Fit):
    def __init__(self, model: Model, settings: dict[str, Any]) -> None:
        super().__init__()
        self.model, self.settings = model, settings

    def run(self, order: str) -> None:
        trainer = pl.Trainer(callbacks=[Pauses(self)], **self.settings)
        trainer.fit(self.model, ckpt_path=self.checkpoint)


class Adapter(TrainerBackend):
    always_seeded = False
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        sampler: Any = None,
        persistent_workers: bool = False,
        prefetch_factor: int | None = None,
    ) -> Iterable[Any]:
        require_launched_as(rank, world_size)
        if world_size > 1 and isinstance(dataset, IterableDataset):
            raise Unsupported("Lightning shards only through a sampler", lacks="rank")
        if seed is not None:
            pl.seed_everything(seed, workers=True, verbose=False)
        loader_class = self.vary("loader_class", DataLoader)

        def make_loader() -> Any:
            return loader_class(
                dataset,
                batch_size=batch_size,
                shuffle=shuffle,
                sampler=sampler,
                num_workers=self.workers,
                drop_last=drop_last,
                multiprocessing_context=self.start_method if self.workers else None,
                prefetch_factor=prefetch_factor,
                persistent_workers=persistent_workers,
            )

        settings = {
            "accelerator": "cpu",
            "devices": world_size,
            "strategy": "ddp" if world_size > 1 else "auto",
            "max_epochs": MOST_EPOCHS,
            "limit_val_batches": 0,
            "logger": False,
            "enable_progress_bar": False,
            "enable_model_summary": False,
        }
        return LightningFit(Model(make_loader), self.vary("trainer", settings))
