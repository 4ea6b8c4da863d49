"""A run's failures as an expectations file, for its owner to review."""

import json
import re
from pathlib import PurePath

from ..plan.expectations import FORMAT
from ..run.results import CellResult, Results
from ..verdicts import FAILURES
from .cells import is_twin
from .text import printable

_HEADER = f"""\
# Known failures, for `loadercheck run --expectations FILE`. Review each: fix it or keep it.
# A cell that stops failing, or fails in another way, turns the run red.
format = {FORMAT}
"""
_NO_STACK = r"\(the parent\).*\nNo Python stack"
_COMMON = re.compile(
    r"^<frozen|/lib(64)?/python[\d.]+/(?!\w+-packages/)|/loadercheck/(child|fixtures|declare)"
)


def signature(cell: CellResult) -> str:
    """The headline's first words, without the numbers and paths that change between runs."""
    if cell["known"] and cell["as_expected"]:
        return cell["known"]["signature"]
    headline = cell["headline"]
    if cell["verdict"] == "hang":
        return _frame(cell["detail"], innermost=headline.startswith("deadlock")) or _NO_STACK
    words = [word if re.fullmatch(r"[A-Za-z_.:;,'-]+", word) else "" for word in headline.split()]
    phrases = " ".join(word or "\0" for word in words[:8]).split("\0")
    escaped = [re.escape(phrase.strip()).replace("\\ ", " ") for phrase in phrases]
    return ".*".join(filter(None, escaped)) or re.escape(headline[:20]) or "."


def _frame(detail: str, innermost: bool) -> str:
    """Where the parent's first thread stood, so that the entry covers no other hang.

    A busy loop's inner frames change from run to run. Python's own frames and the harness's are
    the same for most hangs, and count only if there are no others.
    """
    parent = re.search(r"\(the parent\).*?(?=\n\nProcess |\n\nOutput:|\Z)", detail, re.S)
    thread = parent[0].rpartition("(most recent call first)")[2] if parent else ""
    frames = re.findall(r'File "(.*)", line \d+ in (.*)', thread)
    library = [frame for frame in frames if not _COMMON.search(frame[0])]
    frames = [frame for frame in library if "/reproducers/" not in frame[0]] or library or frames
    if not frames:
        return ""
    path, function = frames[0 if innermost else -1]
    return rf'{re.escape(PurePath(path).name)}", line \d+ in {re.escape(function)}'


def render(results: Results) -> str:
    groups: dict[tuple[str, ...], list[CellResult]] = {}
    for cell in results["cells"]:
        if cell["verdict"] in FAILURES and not is_twin(cell):
            names = (cell["reproducer"], cell["backend"], cell["start_method"])
            groups.setdefault((*names, cell["verdict"], signature(cell)), []).append(cell)
    entries = [_HEADER]
    for (reproducer, backend, method, verdict, pattern), cells in groups.items():
        known = cells[0]["known"]
        fields = {
            "reproducer": reproducer,
            "backend": backend,
            "workers": sorted({cell["workers"] for cell in cells}),
            "start_methods": [method],
            "verdict": verdict,
            "signature": pattern,
            "upstream": known["upstream"] if known else "unreported",
            "url": known["url"] if known else "",
            "note": (known and known["note"]) or printable(cells[0]["headline"]),
        }
        # For strings and lists of them, JSON's spelling is also TOML's.
        lines = [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in fields.items() if v]
        entries.append("\n".join([f"# {printable(cells[0]['rule'])}", "[[known]]", *lines, ""]))
    return "\n".join(entries)
