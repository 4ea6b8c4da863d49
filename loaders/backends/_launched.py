"""For libraries that learn their rank from the process that a launcher started."""

from __future__ import annotations

import os

from loadercheck import Unsupported


def require_launched_as(rank: int, world_size: int) -> None:
    if (int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))) != (rank, world_size):
        raise Unsupported("each rank needs a process of its own: use run_ranks", lacks="rank")
