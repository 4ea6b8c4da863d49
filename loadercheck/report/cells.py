"""How every report names a cell and its outcome."""

from collections.abc import Hashable, Sequence

from ..run.results import CellResult
from .text import printable


def identity(cell: CellResult) -> Hashable:
    """Equal for the same cell in two runs. Versions and the seed may differ between them."""
    place = (cell["reproducer"], cell["backend"], cell["workers"], cell["start_method"])
    return (*place, frozenset(cell["pins"].items()), cell["newest"], cell["dataset"])


def is_twin(cell: CellResult) -> bool:
    return cell["known"] is not None and cell["known"]["upstream"] == "twin"


def upstream(cell: CellResult) -> str:
    """Whether an expected failure is a bug, documented or unreported. Empty for anything else."""
    known = cell["known"]
    return known["upstream"] if known and cell["as_expected"] and not is_twin(cell) else ""


def workarounds(everything: Sequence[CellResult]) -> list[str]:
    """Each that was applied, after the backends that it was applied to."""
    backends: dict[str, dict[str, None]] = {}
    for cell in everything:
        for what in cell["workarounds"]:
            backends.setdefault(what, {})[cell["backend"]] = None
    count = len({cell["backend"] for cell in everything})
    return [
        f"{'every backend' if len(names) == count > 1 else ', '.join(names)}: {what}"
        for what, names in backends.items()
    ]


def release(cell: CellResult) -> str:
    """Empty for the backend's default environment."""
    words = [f"{name} {version}" for name, version in cell["pins"].items()]
    if cell["newest"]:
        words.append("newest")
    return ", ".join(words)


def versions(everything: Sequence[CellResult]) -> str:
    """Each package that any of the cells found."""
    found = {name: version for cell in everything for name, version in cell["versions"].items()}
    return ", ".join(f"{name} {version}" for name, version in found.items())


def setting(cell: CellResult) -> str:
    workers = f"{cell['workers']} worker{'s' * (cell['workers'] != 1)}"
    return ", ".join(filter(None, [workers, cell["start_method"], release(cell), cell["dataset"]]))


def name(cell: CellResult) -> str:
    return f"{cell['reproducer']} on {cell['backend']}, {setting(cell)}"


def outcome(cell: CellResult) -> str:
    return cell["verdict"] if cell["as_expected"] else f"unexpected {cell['verdict']}"


def surprise(cell: CellResult) -> str:
    if cell["stale"] and cell["verdict"] == cell["expected"]:
        return f"a known failure no longer shows: {'; '.join(cell['stale'])}"
    other = " with another symptom" * (cell["verdict"] == cell["expected"])
    said = f"expected {cell['expected']}, got {cell['verdict']}{other}"
    return f"{said}: {cell['headline']}" if cell["headline"] else said


def surprises(everything: Sequence[CellResult]) -> list[str]:
    return [f"{name(cell)}: {surprise(cell)}" for cell in everything if not cell["as_expected"]]


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
