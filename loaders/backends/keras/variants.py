"""The settings of `PyDataset`.

Left out: arrays, generators and other libraries' loaders as the input of `fit()`.
"""

from __future__ import annotations

from typing import Any

from loadercheck import variant


@variant("settings", holds_resources=True)
def threads(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "use_multiprocessing": False}
