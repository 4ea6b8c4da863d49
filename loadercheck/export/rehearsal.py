"""Plays a scenario on one rank with the recorder on, and returns that rank's part of the script."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from loadercheck.fixtures import caches, stored, sync
from loadercheck.fixtures.ranks import Rank
from loadercheck.fixtures.scenarios import by_epoch, player
from loadercheck.fixtures.scenarios.scenario import END, Scenario

from ..backend import Backend
from ..verdicts import Unsupported
from . import CannotExport, layout
from .recorder import Named, Recorder, Statement, Traced, folder_in, real
from .source import Source

_RESERVED = ("epochs", "rank", "run", "samples", "take")
_NOT_IN_A_SCRIPT = ("exit", "let_prefetch_fill", "let_workers_trail")


class Rehearsal(NamedTuple):
    imports: set[str]
    definitions: dict[str, str]
    make_loader: list[str]  # The lines of a function's body, if the loader can be built in one.
    run: list[str]
    raised: str  # The error that ended it, if any.
    variables: dict[str, str]  # Of the environment, as the variants set them.


class _Player(player.Player):
    """Its own statements are the training loop of the script."""

    recorder: Recorder
    by_epoch = False
    building: list[Statement]
    dead_code: list[Statement]

    def options(self) -> dict[str, Any]:
        options = super().options()
        if self.by_epoch and self.scenario.order != "stream":
            indices, size = self.scenario.indices, self.scenario.batch_size
            if self.scenario.order == "sampler":
                options["sampler"] = by_epoch.EpochSampler(indices)
            else:
                options["batch_sampler"] = by_epoch.EpochBatchSampler(indices, size)
        return options

    def build(self) -> None:
        statements, start = self.recorder.statements, len(self.recorder.statements)
        dataset, options = Traced(self.recorder, self.dataset, "samples"), self.options()
        if self.scenario.order != "stream":
            self.loader = self.backend.loader(dataset, **options)
        else:
            stream: Any = Traced(self.recorder, self.stream(), "samples")  # A list will do there.
            stream = by_epoch.EpochStream(dataset) if self.by_epoch else stream
            self.loader = self.backend.divided_stream(stream, **options)
        if not isinstance(self.loader, Traced):  # The adapter builds a pipeline for each epoch.
            self.dead_code += statements[start:]
            return
        self.building = self.building or [
            *statements[start:],
            Statement(f"return {self.loader.as_source}"),
        ]
        del statements[start:]
        call = self.recorder.add(f"make_loader({parameter_of(self.scenario)})", "loader")
        self.loader = Traced(self.recorder, self.loader.as_value, call.reference)

    def begin(self) -> None:
        super().begin()
        self.recorder.add("epochs.append([])")

    def take(self, until: int) -> None:
        epoch = self.progress.epochs[-1]
        if not isinstance(self.iterator, Traced):
            raise CannotExport("the adapter takes its batches from callbacks, not from an iterator")
        if not epoch.ended and len(epoch.batches) < until:
            count = "" if until == END else f", {until - len(epoch.batches)}"
            taken, last = f"take({self.iterator.as_source}{count})", self.recorder.statements[-1]
            if last.text == "epochs.append([])":
                last.text = f"epochs.append({taken})"
            else:
                self.recorder.add(f"epochs[-1] += {taken}")
        with self.recorder.paused():
            super().take(until)

    def discard(self, count: int) -> None:
        self.recorder.add(f"take({self.iterator.as_source}, {count})")
        with self.recorder.paused():
            super().discard(count)

    def restore(self, state: Any) -> None:
        super().restore(state)
        if self.read_ahead:  # The script leaves that batch for the next epoch to take.
            self.recorder.statements.pop()

    def fail(self) -> None:
        raise CannotExport("the scenario has a sample that raises")

    def _is_still_in_broken_epoch(self) -> bool:
        iterator, self.iterator = self.iterator, real(self.iterator)
        try:
            return super()._is_still_in_broken_epoch()
        finally:
            self.iterator = iterator


def parameter_of(scenario: Scenario) -> str:
    return "rank" if scenario.ranks > 1 else ""


def _own_modules(backend: Backend) -> set[str]:
    adapters = {base.__module__ for base in type(backend).__mro__[:-1]} - {Backend.__module__}
    helpers = (name for name in sys.modules if name.startswith("loadercheck.loaders.backends."))
    return {*adapters, *helpers, stored.__name__, by_epoch.__name__}


def _folders(recorder: Recorder) -> dict[Any, Any]:
    """The harness's folders, as the script makes them."""
    real_stored, real_scratch, source = stored.stored, sync.scratch, recorder.source

    def stored_in_script(write: Any, length: int, shards: int = 1) -> Path:
        with recorder.paused():
            call = f"{source.name_of(write)}(\0, {stored.parts(length, shards)})"
            return folder_in(source, real_stored(write, length, shards), call)

    def no_cache(*arguments: Any) -> None:
        raise CannotExport("the size of a cache is judged by the harness")

    return {
        real_stored: stored_in_script,
        real_scratch: lambda: folder_in(source, real_scratch()),
        caches.limited_cache: no_cache,
    }


def rehearse(backend: Backend, scenario: Scenario, rank: Rank, rule: str, like: int | None) -> Any:
    """A Rehearsal, or the reason why there is none. like: the batches of a whole epoch."""
    if scenario.traits["stuck"]:
        return "the scenario has a read that never returns"
    todo = [action for action in player.actions(scenario) if action[0] not in _NOT_IN_A_SCRIPT]
    rank.options["rank"] = Named(rank.number)
    source, variables = Source(_own_modules(backend)), _note_variables(backend)
    actor = _Player(backend, scenario, rank, player.Progress(todo, like), lazy=False)
    actor.recorder, actor.by_epoch = Recorder(source), rule == "told_epoch"
    actor.building, actor.dead_code = [], []
    actor.recorder.start(backend, _folders(actor.recorder))
    raised = ""
    try:
        actor.play()
    except (CannotExport, Unsupported) as reason:
        return str(reason)
    except Exception as error:
        raised = repr(error)
    with actor.recorder.paused():
        return _finished(actor, source, raised, variables)


def _note_variables(backend: Backend) -> dict[str, str]:
    """Filled in as the variants run. What a library sets by itself is not for the script to set."""
    variables: dict[str, str] = {}
    vary = backend.vary

    def noting(stage: str, value: Any, **context: Any) -> Any:
        before = dict(os.environ)
        value = vary(stage, value, **context)
        variables.update(os.environ.items() - before.items())
        return value

    vars(backend)["vary"] = noting
    return variables


def _finished(
    actor: _Player, source: Source, raised: str, variables: dict[str, str]
) -> Rehearsal | str:
    for path, name in source.folders.items():
        if "\n" not in source.definitions[name] and any(Path(path).glob("*.*")):
            return "the adapter writes the stream to files itself"
    imported = (statement.split()[-1] for statement in source.imports)
    taken = {*_RESERVED, *source.definitions, *imported}
    statements = actor.recorder.statements
    others = [statement for statement in statements if statement not in actor.dead_code]
    needed = layout.without_unused(actor.dead_code, others)
    statements = [statement for statement in statements if statement in others + needed]
    building, run = (layout.lines_of(part, taken) for part in (actor.building, statements))
    return Rehearsal(source.imports, source.definitions, building, run, raised, variables)
