"""Which cells execute which lines of a library."""

import ast
import inspect
import json
import shutil
import subprocess
import sys
from array import array
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import rewriting

from loadercheck import Backend
from loadercheck.plan import backends
from loadercheck.plan.backends import BackendInfo


class Place(NamedTuple):
    """The part of a backend's run that `loadercheck run` can repeat by itself."""

    backend: str
    reproducer: str
    workers: int
    variant: str


class Statement(NamedTuple):
    module: str
    lines: list[int]  # With its decorators.
    variant: str  # If it marks the use of a variant, and is no line.


def instrument(tree: ast.Module, module: str, statements: list[Statement]) -> ast.Module:
    """Put `__reach__(number)` before each statement, and add the statement to the list."""

    def note(node: ast.stmt | ast.ExceptHandler) -> ast.stmt:
        decorators = getattr(node, "decorator_list", [])
        statements.append(Statement(module, [part.lineno for part in (node, *decorators)], ""))
        return _call(len(statements) - 1, node)

    for parent in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(parent, field, None), list):
                noted = [note(parent)] if isinstance(parent, ast.ExceptHandler) else []
                for node in block:
                    noted += [node] if _must_come_first(node) else [note(node), node]
                block[:] = noted
    return tree


def _call(number: int, where: ast.AST) -> ast.stmt:
    # It fails in a cell that is out of descriptors, and in finalizers as the interpreter ends.
    [call] = ast.parse(f"try: __reach__({number})\nexcept Exception: pass").body
    for node in ast.walk(call):
        ast.copy_location(node, where)
    return call


def _must_come_first(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())) | ast.ImportFrom("__future__"):
            return True
    return False


def _mark_variants(folder: Path, statements: list[Statement]) -> None:
    """A cell runs its scenarios in turn, so the lines after a variant's use are that variant's."""
    numbers = {}
    for source in sorted(backends.FOLDER.rglob("*.py")):
        for node in ast.parse(source.read_text()).body:
            if isinstance(node, ast.FunctionDef) and node.decorator_list:
                numbers[node.name] = len(statements)
                statements.append(Statement("", [], node.name))
    path = Path(inspect.getfile(Backend))
    tree = ast.parse(path.read_text())
    [vary] = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef) and n.name == "vary")
    # What a variant includes comes before it.
    vary.body[:0] = ast.parse(f"if self._chosen: __reach__({numbers}[self._chosen[-1].name])").body
    rewriting.write(folder, Backend.__module__, path, tree)


def run(folder: Path, backend: BackendInfo, files: dict[str, Path], words: list[str]) -> int:
    """Leaves results.json and the lines in the folder. Returns the run's exit status."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "lines").mkdir(parents=True)
    statements: list[Statement] = []
    for module, path in files.items():
        tree = instrument(ast.parse(path.read_text()), module, statements)
        rewriting.write(folder, module, path, tree)
    _mark_variants(folder, statements)
    (folder / "statements.json").write_text(json.dumps(statements))
    command = [sys.executable, "-m", "loadercheck", "run", "--backend", backend.name, *words]
    command += ["--json", str(folder / "results.json")]
    return subprocess.call(command, env=rewriting.variables(folder))


def read(folder: Path, backend: str) -> dict[tuple[str, int], set[Place]]:
    """For each module and line, where it was executed."""
    statements = [Statement(*row) for row in json.loads((folder / "statements.json").read_text())]
    places: dict[tuple[str, int], set[Place]] = defaultdict(set)
    for log in (folder / "lines").iterdir():
        reproducer, _, workers = log.name.rpartition("-")
        by_variant: dict[str, set[int]] = defaultdict(set)
        variant = "none"
        for number in array("H", log.read_bytes()):
            variant = statements[number].variant or variant
            by_variant[variant].add(number)
        for variant, numbers in by_variant.items():
            place = Place(backend, reproducer, int(workers), variant)
            for module, lines, _ in (statements[number] for number in numbers):
                for line in lines:
                    places[module, line].add(place)
    return places
