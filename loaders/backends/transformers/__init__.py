"""The `Trainer` of Transformers, with a model of one weight that notes each batch."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Iterable

import torch
import torch._dynamo  # An optimizer imports it, which would take each rank a second.
from accelerate.utils import broadcast_object_list
from torch.utils.data import IterableDataset, default_collate
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from .._fit import END_EPOCH, EPOCH_ENDED, MOST_EPOCHS, SAVE, Fit, TrainerBackend
from .._launched import require_launched_as
from . import variants


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.batch = None

    def forward(self, samples: Any) -> dict[str, Any]:
        if self.training:
            self.batch = samples
        return {"loss": self.weight.sum() * 0}


def collate(samples: list[Any]) -> dict[str, Any]:
    return {"samples": default_collate(samples)}


class Pauses(TrainerCallback):  # type: ignore[misc]
    def __init__(self, fit: Fit, model: Model) -> None:
        self.fit, self.model = fit, model

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._pause(control, self.model.batch)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._pause(control, EPOCH_ENDED)

    def on_save(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if torch.distributed.is_initialized():
            torch.distributed.barrier()  # A job that restarts finds every rank's files.
        self.fit.checkpoint = f"{args.output_dir}/checkpoint-{state.global_step}"
        self._pause(control, None)

    def _pause(self, control: Any, event: object) -> None:
        order = self.fit.pause(event)
        control.should_save, control.should_epoch_stop = order == SAVE, order == END_EPOCH


class TransformersFit(Fit):
    def __init__(self, dataset: Any, settings: dict[str, Any]) -> None:
        super().__init__()
        self.dataset, self.settings = dataset, settings

    def run(self, order: str) -> None:
        model, arguments = Model(), TrainingArguments(**self.settings)
        [job] = broadcast_object_list([os.getpid()])
        arguments.output_dir = str(Path(gettempdir(), str(job)))
        trainer = Trainer(model, arguments, collate, self.dataset, eval_dataset=[0.0] * 8)
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(Pauses(self, model))
        trainer.train(resume_from_checkpoint=self.checkpoint)


class Adapter(TrainerBackend):
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        persistent_workers: bool = False,
        prefetch_factor: int | None = None,
    ) -> Iterable[Any]:
        require_launched_as(rank, world_size)
        settings = {
            "per_device_train_batch_size": batch_size,
            "train_sampling_strategy": "random" if shuffle else "sequential",
            "seed": self.seed if seed is None else seed,
            "dataloader_drop_last": drop_last,
            "dataloader_num_workers": self.workers,
            "dataloader_persistent_workers": persistent_workers,
            "dataloader_prefetch_factor": prefetch_factor,
            "num_train_epochs": MOST_EPOCHS,
            # Data without a length is trained on for a number of steps.
            "max_steps": 10_000 if isinstance(dataset, IterableDataset) else -1,
            "use_cpu": True,
            "remove_unused_columns": False,
            "save_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
        }
        return TransformersFit(dataset, self.vary("arguments", settings, ranks=world_size))
