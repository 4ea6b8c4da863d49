"""A worker puts each batch in a file in /dev/shm, which the parent removes as it reads it."""

from __future__ import annotations

import pickle
import tempfile
from pathlib import Path
from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.transport import Packed, Packer, Unpacker
from loadercheck.loaders.reference.worker import Worker


class WritesFiles(Packer):
    def pack(self, batch: Any) -> tuple[Packed, int | None]:
        with tempfile.NamedTemporaryFile(dir="/dev/shm", delete=False) as file:
            pickle.dump(batch, file)
        return super().pack(file.name)


class ReadsFiles(Unpacker):
    def unpack(self, packed: Packed) -> Any:
        path = Path(super().unpack(packed))
        batch = pickle.loads(path.read_bytes())
        path.unlink()
        return batch


class FaultyWorker(Worker):
    packer_class = WritesFiles


class FaultyTeam(Team):
    unpacker_class = ReadsFiles


class FaultyLoader(Loader):
    worker_class = FaultyWorker
    team_class = FaultyTeam


@twin(verdict="leak", signature="shared-memory files in /dev/shm grew")
class Twin(Adapter):
    loader_class = FaultyLoader
