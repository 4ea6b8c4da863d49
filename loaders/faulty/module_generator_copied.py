"""Only the generators that the dataset holds are found."""

from __future__ import annotations

from typing import Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.generators import Named, Places
from loadercheck.loaders.reference.seeding import Seeder


class SkipsModules(Seeder):
    def find_generators(self, owners: Iterable[object]) -> Named:
        return Places().generators(owners)


class FaultyLoader(Loader):
    seeder_class = SkipsModules


@twin(verdict="wrong-data", signature="duplicated random draws", start_methods="fork")
class Twin(Adapter):
    loader_class = FaultyLoader
