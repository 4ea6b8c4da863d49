"""Only the global generators are seeded."""

from __future__ import annotations

from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.seeding import Seeder


class SeedsGlobalsOnly(Seeder):
    def find_generators(self, owners: Iterable[object]) -> dict[int | str, Any]:
        return {}


class FaultyLoader(Loader):
    seeder_class = SeedsGlobalsOnly


@twin(verdict="wrong-data", signature="duplicated random draws")
class Twin(Adapter):
    loader_class = FaultyLoader
