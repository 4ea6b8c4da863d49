"""Replaces each part that the guide names. Only the last has a fault."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import (
    Loader,
    errors,
    fetch,
    iterator,
    order,
    roster,
    seeding,
    team,
    worker,
)


class Silent(errors.Courier):
    def unpack(self, report):
        return RuntimeError("something failed")


class OwnWorker(worker.Worker):
    pass


class OwnFetcher(fetch.Fetcher):
    pass


class OwnSeeder(seeding.Seeder):
    pass


class Faulty(Loader):
    order_class = type("OwnOrder", (order.Order,), {})
    iterator_class = type("OwnIterator", (iterator.LoaderIterator,), {})
    roster_class = type("OwnRoster", (roster.Roster,), {})
    team_class = type("OwnTeam", (team.Team,), {})
    worker_class, fetcher_class, seeder_class = OwnWorker, OwnFetcher, OwnSeeder
    courier_class = Silent


@twin(verdict="error", signature="lost its message", min_workers=2, start_methods=["fork"])
class Twin(Adapter):
    loader_class = Faulty
