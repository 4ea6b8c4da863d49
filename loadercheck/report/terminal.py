"""The tables that end a run."""

from collections import Counter
from collections.abc import Sequence

from ..run.results import CellResult
from .cells import one_line, surprises, upstream, versions, workarounds
from .text import columns

_MOST_NAMED = 10


def _word(cell: CellResult) -> str:
    if not cell["as_expected"]:
        return f"!{cell['verdict'].upper()}"
    if cell["verdict"] == "unsupported":
        return "-"
    return ":".join(filter(None, [cell["verdict"], upstream(cell)]))


def matrix(cells: Sequence[CellResult]) -> str:
    """Reproducers by backends. Where the cells of one square differ, it names their workers."""
    squares: dict[str, dict[str, list[CellResult]]] = {}
    for cell in cells:
        squares.setdefault(cell["reproducer"], {}).setdefault(cell["backend"], []).append(cell)
    backends = list(dict.fromkeys(cell["backend"] for cell in cells))
    rows = [
        [name, *(_square(row.get(one, [])) for one in backends)] for name, row in squares.items()
    ]
    legend = "lower case: as expected   !CAPITALS: unexpected   -: unsupported   @2: at 2 workers"
    legend += "   [our setting]" * any(cell["settings"] for cell in cells)
    notes = [f"Workaround on {one_line(what)}" for what in workarounds(cells)]
    return "\n".join([columns([["reproducer", *backends], *rows]), "", legend, *notes])


def _square(cells: list[CellResult]) -> str:
    workers: dict[str, dict[str, None]] = {}
    for cell in cells:
        workers.setdefault(_word(cell), {})[str(cell["workers"])] = None
    words = [f"{word}@{','.join(counts)}" for word, counts in workers.items()]
    settings = dict.fromkeys(f"[{label}]" for cell in cells for label in cell["settings"])
    return " ".join([*(workers if len(workers) == 1 else words), *settings])


def releases(cells: Sequence[CellResult]) -> str:
    rows = [["reproducer", "backend", "release", "verdict", ""]]
    for cell in cells:
        pins = ", ".join(f"{name} {version}" for name, version in cell["pins"].items())
        rows.append([cell["reproducer"], cell["backend"], pins, _word(cell), cell["headline"][:60]])
    return columns(rows)


def unexpected(cells: Sequence[CellResult]) -> str:
    """For the last lines of a run, which may be all that a CI service shows of its log."""
    lines = [one_line(f"Unexpected: {line}")[:300] for line in surprises(cells)]
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"And {len(lines) - _MOST_NAMED:,} more."]
    return "\n".join(lines)


def working_copy(cells: Sequence[CellResult]) -> str:
    """What a run in the user's own interpreter found there."""
    theirs = [cell for cell in cells if cell["python"]]
    found = versions(theirs)
    lines = [f"Versions in {theirs[0]['python']}: {found}"] if found else []
    gone = {
        (cell["reproducer"], place): None
        for cell in theirs
        for place in cell["stale"]
        if cell["as_expected"]
    }
    lines += [f"Good news: a known failure of {name} is gone. Remove {at}." for name, at in gone]
    return "\n".join(map(one_line, lines))


def tally(cells: Sequence[CellResult]) -> str:
    words = {"pass": "passed", "unsupported": "unsupported"}
    counts = Counter(
        words.get(cell["verdict"], "failed as expected") if cell["as_expected"] else "unexpected"
        for cell in cells
    )
    groups = ("passed", "failed as expected", "unsupported", "unexpected")
    total = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
    return f"{total}: " + ", ".join(f"{counts[group]} {group}" for group in groups)


def more_to_say(cell: CellResult) -> str:
    """pytest has already shown each unexpected cell in full."""
    if not cell["as_expected"] or not cell["headline"] or cell["verdict"] == "unsupported":
        return ""
    notes = cell["detail"].rpartition("\n\nVersions: ")[0]
    return notes if cell["verdict"] == "pass" else cell["detail"]


def title(cell: CellResult) -> str:
    place = f"{cell['reproducer']} on {cell['backend']}, {cell['workers']} workers"
    known = f" ({upstream(cell)})" if upstream(cell) else ""
    return f"{place}: {cell['verdict']}" + f", as expected{known}" * (cell["verdict"] != "pass")
