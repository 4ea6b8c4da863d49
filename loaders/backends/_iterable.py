"""For libraries that hand torch's loader an `IterableDataset` of their own."""

from __future__ import annotations

from typing import Iterable

from torch.utils.data import DataLoader

from loadercheck import Unsupported
from loadercheck.backend import require_arguments


def require_iterable_options(options: Iterable[str]) -> None:
    require_arguments(DataLoader, options)
    if samplers := [name for name in options if name.endswith("sampler")]:
        raise Unsupported("an IterableDataset takes no sampler", lacks=samplers)
