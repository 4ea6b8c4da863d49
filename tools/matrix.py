"""docs/matrix.md. A square comes from a run, and is emptied when a known failure contradicts it."""

import re
from pathlib import Path
from typing import Any

from loadercheck.plan import matrix, recipes
from loadercheck.plan.backends import BackendInfo
from loadercheck.plan.expectations import Known
from loadercheck.plan.options import Request
from loadercheck.report import markdown, reading
from loadercheck.run.execute import WAIT_AT_EXIT
from loadercheck.run.results import CellResult

INTRODUCTION = """\
# The matrix

The locked releases, at 0 and 2 workers and with each backend's default start method. `faulty` is
the reference with each row's bug put back. Each square comes from the latest run of its cells. This
puts a run's complete squares into the page, and `--backend all` takes about 80 minutes
on two cores:

```sh
loadercheck run --backend torch --json torch.json && python tools/catalogue.py torch.json
```
"""
Squares = dict[tuple[str, str], str]


def on_locked_release(backend: BackendInfo, reproducer: str) -> list[Known]:
    """The first entry for some cells hides later ones for the same."""
    locked, first = recipes.locked_versions(backend), dict[object, Known]()
    for known in backend.known:
        if known.reproducer == reproducer and known.holds_for(locked):
            first.setdefault(
                (known.workers, known.start_methods, known.when, known.when and known.symptom),
                known,
            )
    return list(first.values())


def _squares(page: str) -> Squares:
    rows = [line[2:-2].split(" | ") for line in page.splitlines() if line.startswith("| ")]
    return {
        (re.sub(r"^\[(\w+)\].*", r"\1", name), backend): square
        for name, *squares in rows[2:]
        for backend, square in zip(rows[0][1:], squares, strict=True)
    }


def whole_squares(cells: list[CellResult]) -> list[CellResult]:
    """The cells that the page is about. Part of a square could show a mixed one as a pass."""
    ran: dict[tuple[str, str, int, str], list[CellResult]] = {}
    for cell in cells:
        if not (cell["pins"] or cell["newest"]):
            place = (cell["reproducer"], cell["backend"], cell["workers"], cell["start_method"])
            ran.setdefault(place, []).append(cell)  # A later pass must not hide a failure.
    planned = [
        (cell.entry.name, cell.backend.name, cell.workers, cell.start_method)
        for cell in matrix.plan(Request(backends=("all",)))
    ]
    partial = {place[:2] for place in planned if place not in ran}
    return [cell for place in planned if place[:2] not in partial for cell in ran[place]]


def _is_current(square: str, backend: BackendInfo, reproducer: str) -> bool:
    entries = on_locked_release(backend, reproducer)
    shown = set(re.findall(r"[\w-]+: \w+", square))
    # These hold in every scenario and start method, at some worker count of the page.
    certain = [
        one
        for one in entries
        if not one.when
        and not one.start_methods
        and (one.covers("", 0, "") or one.covers("", 2, ""))
    ]
    return shown <= {f"{one.verdict}: {one.upstream}" for one in entries} and bool(
        shown or not certain
    )


def render(
    page: Path, corpus: list[dict[str, Any]], known: list[BackendInfo], results: list[Path]
) -> str:
    squares = _squares(page.read_text())
    for path in results:
        run = reading.read(path)
        ran = _squares(markdown.render({**run, "cells": whole_squares(run["cells"])}))
        squares |= {place: square for place, square in ran.items() if square}
    table = [["reproducer", *(one.name for one in known)], ["---", *[":-:"] * len(known)]]
    for described in sorted(corpus, key=lambda one: one["name"]):
        name = described["name"]
        row = [squares.get((name, backend.name), "") for backend in known]
        row = [
            square * _is_current(square, one, name) for square, one in zip(row, known, strict=True)
        ]
        table.append([f"[{name}](../reproducers/{name}.py)", *row])
    workarounds = [f"- every backend: {WAIT_AT_EXIT}"]
    workarounds += [f"- {one.name}: {what}" for one in known for what in one.workarounds]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in table)
    return "\n".join(
        [INTRODUCTION, lines, "", markdown.LEGEND, "", "Workarounds:", "", *workarounds, ""]
    )
