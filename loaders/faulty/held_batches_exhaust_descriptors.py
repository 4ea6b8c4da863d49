"""Each batch that arrives is backed by a mapped file of its own, which stays open."""

import mmap
import tempfile
from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.transport import Packed, Unpacker


class MapsEachBatch(Unpacker):
    def unpack(self, packed: Packed) -> Any:
        batch = super().unpack(packed)
        with tempfile.TemporaryFile() as file:
            file.write(batch.tobytes())
            file.flush()
            memory = mmap.mmap(file.fileno(), 0)  # This keeps a duplicate of the descriptor.
        return np.ndarray(batch.shape, batch.dtype, memory)


class FaultyTeam(Team):
    unpacker_class = MapsEachBatch


class FaultyLoader(Loader):
    team_class = FaultyTeam


@twin(verdict="leak", signature="descriptors in the parent grew")
class Twin(Adapter):
    loader_class = FaultyLoader
