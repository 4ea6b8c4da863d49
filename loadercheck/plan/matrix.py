"""Reproducers x backends x worker counts x start methods, or the proofs."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.machinery import PathFinder
from importlib.util import find_spec

from ..declare import DeclarationError
from ..environments import pythons
from ..environments.build import name_of
from ..environments.cache import BuildError
from ..runtime import imports
from ..usage import UsageError, unknown
from . import backends, catalogue, expectations, nightly, policy, recipes
from .backends import BackendInfo
from .catalogue import Entry
from .cell import Cell
from .expectations import Known
from .options import Pins, Request


def plan(request: Request) -> list[Cell]:
    everything = catalogue.find(request.folders)
    entries = _chosen_entries(request, everything)
    own = [one for path in request.expectations for one in expectations.read_file(path, everything)]
    chosen = [backends.load(name, everything) for name in _backend_names(request)]
    chosen = [replace(backend, known=(*own, *backend.known)) for backend in chosen]
    if request.dataset and any(backend.role == "twins" for backend in chosen):
        raise UsageError("--dataset needs a loader, and faulty is one twin for each reproducer")
    cells_of = _proof_cells if request.prove else _cells
    cells = []
    for entry in entries:
        for backend in chosen:
            decided = policy.decide(backend, bool(request.dataset))
            template = Cell(entry, backend, request, decided, workers=0, start_method="fork")
            try:
                cells += list(cells_of(template))
            except DeclarationError as error:
                cells.append(replace(template, precomputed_verdict=("setup-error", str(error))))
    if not cells:
        raise UsageError(_why_no_cells(request, entries))
    _require_every_pin_used(request, cells, chosen)
    return cells


def _chosen_entries(request: Request, everything: dict[str, Entry]) -> list[Entry]:
    try:
        target = imports.call_in(request.dataset)[0]
    except ValueError as error:
        raise UsageError(f"--dataset: {error}") from None
    file = re.fullmatch(r"(.+\.py):[^\W\d][\w.]*", target)
    if file and not os.path.isfile(file[1]):
        raise UsageError(f"--dataset: there is no file {file[1]}")
    if request.dataset and not file and not backends.TARGET.fullmatch(target):
        raise UsageError(
            f"--dataset takes MODULE:CALLABLE or FILE.py:NAME, not {request.dataset!r}"
        )
    for name in request.names:
        if name not in everything:
            raise UsageError(unknown("reproducer", name, everything))
        if everything[name].judges_dataset and not request.dataset:
            raise UsageError(f"{name} judges a dataset: add --dataset MODULE:CALLABLE")
        if everything[name].judges_ranks and request.ranks < 2:
            raise UsageError(f"{name} compares ranks: add --ranks 2")
    if request.names:
        return [everything[name] for name in request.names]
    entries = [one for one in everything.values() if one.judges_dataset == bool(request.dataset)]
    return [one for one in entries if request.ranks > 1 or not one.judges_ranks]


def _backend_names(request: Request) -> list[str]:
    asked = request.backends
    try:
        folders = pythons.search_path(request.python) if request.python else None
    except BuildError as error:
        raise UsageError(f"--python: {error}") from None
    if request.python and not request.dataset and (not asked or "all" in asked):
        raise UsageError("--python needs --backend with the library that it has, or --dataset")
    if request.python and (request.newest or request.prove):
        raise UsageError("--python has its own releases: it goes with neither --newest nor prove")
    if not asked and request.dataset:
        plain = "loadercheck.loaders.backends.pool:SeededPoolLoader"
        has_torch = PathFinder.find_spec("torch", folders) if folders else find_spec("torch")
        asked = ("torch.utils.data:DataLoader" if has_torch else plain,)
    asked = asked or (("all",) if request.prove else ("reference", "faulty", "pool", "executor"))
    names = [name for one in asked for name in (backends.names() if one == "all" else [one])]
    return list(dict.fromkeys(names))


def _cells(template: Cell) -> Iterator[Cell]:
    entry, backend, request = template.entry, template.backend, template.request
    reproducer = entry.reproducer
    fewest, possible = reproducer.min_workers, reproducer.start_methods
    pins = _applicable_pins(template)
    known = tuple(one for one in backend.known if one.reproducer == entry.name)
    if template.policy.runs_twin:
        twin = entry.twin
        fewest, possible = max(fewest, twin.min_workers), twin.start_methods or possible
        pins = tuple(sorted({**twin.pins, **dict(pins)}.items()))
        known = (Known(entry.name, twin.verdict, twin.signature, "twin"),)
    usual_method = _start_methods((), backend.start_methods, possible)[0]
    for workers in request.workers if reproducer.uses_workers else (0,):
        if workers < fewest:
            continue
        methods = _start_methods(request.start_methods, backend.start_methods, possible)
        if workers == 0:  # Nothing is started, so one cell says it all.
            methods = [one for one in methods if one in backend.start_methods][:1]
            methods = methods or [backend.start_methods[0]]
        for method in methods:
            covering = tuple(one for one in known if one.covers(backend.name, workers, method))
            cell = replace(
                template, workers=workers, start_method=method, pins=pins, known=covering
            )
            if method not in backend.start_methods:
                reason = f"{backend.name} cannot start workers by {method}"
                cell = replace(cell, known=(), precomputed_verdict=("unsupported", reason))
            elif backend.reproducers and entry.name not in backend.reproducers:
                reason = f"{backend.name} runs only {', '.join(backend.reproducers)}"
                cell = replace(cell, known=(), precomputed_verdict=("unsupported", reason))
            if not request.nightly or nightly.has(cell, usual_method):
                yield cell


def _start_methods(
    asked: tuple[str, ...], offered: tuple[str, ...], possible: tuple[str, ...]
) -> list[str]:
    if asked and "all" not in asked:
        return [method for method in asked if method in possible or not possible]
    both = [method for method in offered if method in possible or not possible]
    return (both if asked else both[:1]) or [possible[0]]


def _applicable_pins(cell: Cell) -> Pins:
    pins = cell.request.pins
    if cell.in_users_interpreter:
        return tuple(pin for pin in pins if pin[0] != "python")
    movable = recipes.packages_of(cell.backend) | set(map(name_of, cell.entry.reproducer.needs))
    return tuple(pin for pin in pins if pin[0] in movable)


def _proof_cells(template: Cell) -> Iterator[Cell]:
    request = template.request
    for proof in template.backend.proofs:
        if proof.reproducer == template.entry.name:
            for pins in (*proof.fails_on, *proof.passes_on):
                exact = replace(request, pins=pins, workers=(proof.workers,), start_methods=())
                exact = replace(exact, variants=proof.variants)
                for cell in _cells(replace(template, request=exact)):
                    yield replace(cell, proves="fails" if pins in proof.fails_on else "passes")


def _why_no_cells(request: Request, entries: list[Entry]) -> str:
    what = ", ".join(request.names) or "the corpus"
    if request.prove:
        return f"no cell to run: {what} has no proof on a real release of the chosen backends"
    if request.nightly:
        return f"no cell to run: --nightly leaves {what} out at these workers and start methods"
    reproducer = entries[0].reproducer
    needs = f"{reproducer.name} needs at least {reproducer.min_workers} worker(s)"
    if reproducer.start_methods:
        needs += f" started by {' or '.join(reproducer.start_methods)}"
    return f"no cell to run at these workers and start methods: {needs}, and its twin may need more"


def _require_every_pin_used(request: Request, cells: list[Cell], chosen: list[BackendInfo]) -> None:
    runnable = [cell for cell in cells if not cell.precomputed_verdict]
    used = {name for cell in runnable for name, _ in cell.pins}
    for name, _ in request.pins:
        if runnable and name not in used:
            there = {name_of(need) for cell in runnable for need in cell.entry.reproducer.needs}
            there = there.union(*map(recipes.packages_of, chosen)) - {name}
            backend_names = ", ".join(backend.name for backend in chosen)
            raise UsageError(f"--pin on {backend_names}: {unknown('package', name, there)}")
