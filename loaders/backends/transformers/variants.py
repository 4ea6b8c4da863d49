"""The `TrainingArguments` that bear on the training batches.

Left out: sampling by length, gradient accumulation, DeepSpeed and FSDP.
"""

from __future__ import annotations

from typing import Any

from loadercheck import variant

INDEXED_ON_RANKS = {"ranks": (2, 3, 4), "order": ("plain", "shuffle")}


@variant("arguments")
def evaluate_between_steps(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "eval_strategy": "steps", "eval_steps": 2}


@variant("arguments", settings={"order": "shuffle"})
def data_seed(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "data_seed": settings["seed"] + 1}


@variant("arguments", settings=INDEXED_ON_RANKS, alone=True)
def split_batches(settings: dict[str, Any], ranks: int) -> dict[str, Any]:
    size = settings["per_device_train_batch_size"] * ranks  # It is then the size over all ranks.
    split = {"split_batches": True}
    return {**settings, "per_device_train_batch_size": size, "accelerator_config": split}
