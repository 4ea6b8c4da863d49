"""The timeout is accepted, and never looked at."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.team import Team


class IgnoresTimeout(Team):
    def collect(self, task: Task, timeout: float) -> tuple[Any, BaseException | None]:
        return super().collect(task, 0)


class FaultyLoader(Loader):
    team_class = IgnoresTimeout


@twin(verdict="hang", signature="in collect")
class Twin(Adapter):
    loader_class = FaultyLoader
