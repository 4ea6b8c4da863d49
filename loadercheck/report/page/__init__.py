"""One self-contained page. Its heading is plain HTML; scripts draw the rest from embedded JSON."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any

from ...run.results import CellResult, Results
from .. import cells, shards, terminal
from ..changes import Changes, describe, since_locked
from ..text import printable

_SCRIPTS = ("elements.js", "plot.js", "details.js", "matrix.js")
_LINES_IN_VIEW = 8
_TEXTS = (
    *("reproducer", "backend", "start_method", "verdict", "expected"),
    *("kind", "rule", "headline", "detail", "command"),
)
_NUMBERS = ("workers", "seconds", "peak_bytes", "budget_bytes", "limit_bytes", "memory")


def render(results: Results, changes: Changes | None = None) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    run = results["run"]
    about = [
        run["started"] and f"started {run['started']}",
        run["platform"],
        run["loadercheck"] and f"loadercheck {run['loadercheck']}",
    ]
    notices = [
        _notice("Incomplete", shards.gaps(results)),
        _notice("Unexpected", cells.surprises(results["cells"])),
        _notice("Since the locked releases", since_locked(results), "changes"),
    ]
    if changes:
        lines = changes.lines() or ["Every cell has the outcome that it had."]
        notices.append(_notice(f"Since the baseline: {changes.tally}", lines, "changes"))
    workarounds = _notice("Workarounds", cells.workarounds(results["cells"]), "footnote")
    return Template(_asset("page.html")).substitute(
        # Should text ever be taken for markup, it still can neither run nor fetch anything.
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
        style=style,
        script=script,
        colour="green" if shards.is_green(results) else "red",
        status=shards.status(results),
        tally=terminal.tally(results["cells"]),
        about=_escape(" · ".join(filter(None, about))),
        notices="".join(notices),
        workarounds=workarounds,
        cells=_embed(results["cells"], changes),
    )


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _escape(text: str) -> str:
    return html.escape(cells.one_line(text))


def _notice(title: str, lines: list[str], style: str = "trouble") -> str:
    if not lines:
        return ""
    items = [f"<li>{_escape(line)}</li>" for line in lines]
    body = f"<ul>{''.join(items[:_LINES_IN_VIEW])}</ul>"
    if rest := items[_LINES_IN_VIEW:]:
        body += f"<details><summary>{len(rest):,} more</summary><ul>{''.join(rest)}</ul></details>"
    return f'<section class="notice {style}"><h2>{title}</h2>{body}</section>\n'


def _embed(everything: list[CellResult], changes: Changes | None) -> str:
    notes = {}
    if changes:
        notes = {id(now): describe(before, now) for before, now in changes.changed}
        notes |= {id(cell): "new" for cell in changes.new}
    shown = [_shown(cell, notes.get(id(cell), "")) for cell in everything]
    # Without "<", nothing in the data can end its script element.
    return json.dumps(shown, separators=(",", ":")).replace("<", "\\u003c")


def _export_command(cell: CellResult) -> str:
    if not cell["failed_scenarios"] or cells.is_twin(cell):
        return ""
    return f"{cell['command']} --json failed.json; loadercheck export failed.json --to scripts"


def _shown(cell: CellResult, change: str) -> dict[str, Any]:
    fields: dict[str, Any] = dict(cell)
    known = cell["known"]
    texts = {name: fields[name] for name in _TEXTS} | {
        "setting": cells.setting(cell),
        "release": cells.release(cell),
        "versions": cells.versions([cell]),
        "export": _export_command(cell),
        "change": change,
        "label": cells.upstream(cell),
        "settings": ", ".join(cell["settings"]),
        "upstream": known["upstream"] if known else "",
        "upstream_url": known["url"] if known else "",
        "note": known["note"] if known else "",
    }
    return {
        **{name: printable(text) for name, text in texts.items()},
        **{name: fields[name] for name in _NUMBERS},
        "as_expected": cell["as_expected"],
        "reports": [printable(url) for url in cell["reports"]],
        "series": [
            {"title": printable(f"{one['signal']} in {one['process']}"), "values": one["values"]}
            for one in cell["series"]
        ],
    }
