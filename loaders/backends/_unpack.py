"""For libraries whose batch is a container, such as a dict or a graph, around the samples."""

from __future__ import annotations

from typing import Any, Callable, Iterator


class Unpacked:
    """A loader, with `unpack` applied to each batch."""

    def __init__(self, loader: Any, unpack: Callable[[Any], Any]) -> None:
        self.loader, self.unpack = loader, unpack

    def __iter__(self) -> Iterator[Any]:
        # Unlike a generator, map() starts the epoch at once, survives errors and holds no loader.
        return map(self.unpack, self.loader)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)
