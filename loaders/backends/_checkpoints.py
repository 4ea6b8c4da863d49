"""Variants for every library whose loader has a `state_dict()`."""

from __future__ import annotations

from typing import Any

from loadercheck import variant


# A checkpointer asks for a state as a template, before the job loads or trains anything.
@variant("loader", alone=True)
def state_before_first_epoch(loader: Any) -> Any:
    loader.state_dict()
    return loader
