"""The settings of `Trainer` that bear on its training batches, and the loaders that it takes.

Left out: strategies but DDP, `LightningDataModule`, `overfit_batches`, and several loaders at once.
"""

from __future__ import annotations

from typing import Any

from torchdata.stateful_dataloader import StatefulDataLoader

from loadercheck import variant

FIVE_BATCHES_OF_FOUR = {"batch_size": 4, "ranks": 1, "order": "plain", "drop_last": False}


@variant("loader_class", settings={"ranks": 1})  # A checkpoint has only the first rank's state.
def stateful_loader(loader_class: Any) -> Any:
    return StatefulDataLoader


@variant("trainer", model="first_20", settings=FIVE_BATCHES_OF_FOUR)
def limit_batches(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "limit_train_batches": 5}


@variant("trainer")
def validate_after_epochs(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "limit_val_batches": 2}


@variant("trainer")
def validate_between_steps(settings: dict[str, Any]) -> dict[str, Any]:
    every_two_steps = {"val_check_interval": 2, "check_val_every_n_epoch": None}
    return {**settings, "limit_val_batches": 2, **every_two_steps}


@variant("trainer")
def reload_each_epoch(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "reload_dataloaders_every_n_epochs": 1}
