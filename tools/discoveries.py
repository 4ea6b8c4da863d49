"""Run the scripts in docs/discoveries/, each in its backend's environment.

Each must fail, and print what `endings.toml` has for it. One that passes has been fixed.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import tomllib
from datetime import UTC, datetime
from pathlib import Path

from loadercheck.environments import build, cache
from loadercheck.plan import backends, catalogue, recipes
from loadercheck.report import terminal
from loadercheck.run.results import FORMAT, CellResult, cell_of, run_since
from loadercheck.supervisor.record import Record

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "discoveries"
_MOST_SECONDS = 180
_TORCHRUN = (
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
)


def scripts_of(backend: str) -> list[Path]:
    """A script's name begins with its backend's."""

    def owner(script: Path) -> str:
        return max((name for name in backends.names() if script.name.startswith(name)), key=len)

    return [script for script in sorted(FOLDER.glob("*.py")) if owner(script) == backend]


def ending(script: Path, recipe: build.Recipe) -> tuple[int | None, str]:
    """Its exit status, or None if it did not end; and what it printed."""
    launcher = _TORCHRUN if "\ntorchrun " in script.read_text() else ()
    variables = os.environ | dict(recipe.variables) | {"GLOO_SOCKET_IFNAME": "lo"}
    variables["PYTHONPYCACHEPREFIX"] = str(cache.section("bytecode"))
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        run = subprocess.Popen(
            [build.get(recipe).python, *launcher, script],
            env=variables | {"TMPDIR": folder},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = run.wait(_MOST_SECONDS)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with contextlib.suppress(ProcessLookupError):  # Several scripts are about orphans.
                os.killpg(run.pid, signal.SIGKILL)
        log.seek(0)
        return status, log.read()


def result(script: Path, backend: str, newest: bool) -> CellResult:
    recipe = recipes.for_backend(backends.load(backend, catalogue.find()), (), (), newest)
    expected = tomllib.loads((FOLDER / "endings.toml").read_text())[script.stem]
    status, output = ending(script, recipe)
    verdict = {0: "pass", None: "hang"}.get(status, "error")
    shown = "printed" if expected in output else "did not print"
    cell = cell_of(verdict, [f"{verdict}, and it {shown} {expected!r}", output], Record())
    cell.update({"reproducer": script.name, "backend": backend, "newest": newest})
    cell.update({"expected": "error", "as_expected": verdict == "error" and expected in output})
    return cell


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=backends.names(), help="default: all")
    parser.add_argument("--newest", action="store_true", help="on the library's newest release")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results")
    arguments, started = parser.parse_args(), datetime.now(UTC)
    cells = []
    for backend in [arguments.backend] if arguments.backend else backends.names():
        for script in scripts_of(backend):
            cells.append(result(script, backend, arguments.newest))
            print(f"{script.name}: {cells[-1]['headline']}", flush=True)
    if arguments.json:
        results = {"format": FORMAT, "run": run_since(started, 0, False, []), "cells": cells}
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        arguments.json.write_text(json.dumps(results))
    print(terminal.unexpected(cells), terminal.tally(cells), sep="\n")
    return int(not all(cell["as_expected"] for cell in cells))


if __name__ == "__main__":
    sys.exit(main())
