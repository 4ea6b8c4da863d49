"""A summary for a CI job or a README, in GitHub's Markdown."""

import re
from urllib.parse import quote

from ..run.results import CellResult, Results
from . import cells, shards, terminal
from .changes import Changes, since_locked

# GitHub drops a job summary of more than 1 MiB.
_MOST_LINES = 50
_MARKS = {"pass": "✓", "unsupported": "n/a"}
LEGEND = """\
✓ passes · `hang`, `leak`, ...: a known failure, in at least one of the square's cells · \
bug: reported upstream · documented: the library's docs say so · \
unreported: neither, and perhaps never promised · **✗ bold**: unexpected · n/a: unsupported · \
*italics*: a setting of ours that the verdict turns on · empty: not run"""


def render(results: Results, changes: Changes | None = None) -> str:
    parts = [
        f"## loadercheck: {shards.status(results).lower()}",
        f"{terminal.tally(results['cells'])}.",
        *_section("Incomplete", shards.gaps(results)),
        *_section("Unexpected", cells.surprises(results["cells"])),
        *_section("Since the locked releases", since_locked(results)),
    ]
    if changes:
        title = f"Since the baseline: {changes.tally}"
        parts += _section(title, changes.lines()) or [f"### {title}"]
    if results["cells"]:
        parts += ["### Matrix", _matrix(results["cells"]), LEGEND]
    if workarounds := cells.workarounds(results["cells"])[:_MOST_LINES]:
        parts += ["Workarounds:", "\n".join(f"- {_text(what)}" for what in workarounds)]
    return "\n\n".join(parts) + "\n"


def _section(title: str, lines: list[str]) -> list[str]:
    items = [f"- {_code(line)}" for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        items.append(f"- and {len(lines) - _MOST_LINES:,} more")
    return [f"### {title}", "\n".join(items)] if lines else []


def _matrix(everything: list[CellResult]) -> str:
    rows: dict[str, dict[str, list[CellResult]]] = {}
    for cell in everything:
        rows.setdefault(cell["reproducer"], {}).setdefault(cell["backend"], []).append(cell)
    backends = list(dict.fromkeys(cell["backend"] for cell in everything))
    table = [["reproducer", *map(_text, backends)], ["---", *[":-:"] * len(backends)]]
    for _, row in sorted(rows.items()):
        first = next(iter(row.values()))[0]
        table.append([_title(first), *(_square(row.get(one, [])) for one in backends)])
    return "\n".join(f"| {' | '.join(row)} |" for row in table)


def _title(cell: CellResult) -> str:
    name = _text(cell["reproducer"])
    links = [url for url in cell["reports"] if url.startswith(("https://", "http://"))]
    return f"[{name}]({quote(cells.one_line(links[0]), safe=':/?#=&%+')})" if links else name


def _square(square: list[CellResult]) -> str:
    """The default release's outcome, then each failure that only another release has."""
    usual = [cell for cell in square if _is_default(cell)]
    failures = sorted({_word(cell) for cell in usual if _is_notable(cell)})
    others = [
        f"{_word(cell)} ({_text(cells.release(cell))})"
        for cell in square
        if _is_notable(cell) and _word(cell) not in failures
    ]
    quiet = {cell["verdict"] for cell in usual or square if not _is_notable(cell)}
    marks = [mark for verdict, mark in _MARKS.items() if verdict in quiet]
    words = ", ".join(dict.fromkeys((failures or marks) + others))
    settings = dict.fromkeys(f"*{_text(label)}*" for cell in square for label in cell["settings"])
    return " ".join([words, *settings])


def _is_notable(cell: CellResult) -> bool:
    return not cell["as_expected"] or cell["verdict"] not in _MARKS


def _is_default(cell: CellResult) -> bool:
    # A twin's pin is the twin itself.
    return not cells.release(cell) or cells.is_twin(cell)


def _word(cell: CellResult) -> str:
    if not cell["as_expected"]:
        return f"**✗ {cell['verdict']}**"
    return ": ".join(filter(None, [cell["verdict"], _text(cells.upstream(cell))]))


def _text(text: str) -> str:
    """Entities are never markup, even in a table. An underscore inside a word is none either."""
    risky = r"[^\w .,='-]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(risky, lambda match: f"&#{ord(match[0])};", cells.one_line(text))


def _code(text: str) -> str:
    """In a code span, GitHub makes no links, mentions or emoji."""
    text = cells.one_line(text[:500])
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"
