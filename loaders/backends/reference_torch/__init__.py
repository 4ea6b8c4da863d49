"""Our subclass of torch's `DataLoader`, driven as torch's own is, with one setting to resume."""

from __future__ import annotations

from typing import Any, Iterator

from loadercheck.loaders.reference.torch import DataLoader

from .. import torch


class Adapter(torch.Adapter):
    loader_class = DataLoader

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        # As docs/loader.md advises where a stream's samples have random draws in them.
        loader.check_resume = False
        return super().restore(loader, state)
