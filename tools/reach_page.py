"""The generated part of docs/reach.md, from the figures that `tox -e reach` has stored."""

import json
import re
from pathlib import Path
from typing import Any

_FIGURES = Path(__file__).resolve().parents[1] / "docs" / "reach.json"


def figures() -> dict[str, Any]:
    return dict(sorted(json.loads(_FIGURES.read_text()).items()))


def share(backend: str) -> str:
    measured = figures()[backend]
    return f"{100 * measured['executed'] // measured['statements']}%"


def render(page: Path) -> str:
    lines = ["| Backend | Statements | Executed | Functions never entered |", "|---|--:|--:|--:|"]
    for backend, measured in figures().items():
        count = sum(map(len, measured["never_entered"].values()))
        lines.append(f"| `{backend}` | {measured['statements']:,} | {share(backend)} | {count} |")
    table = "\n".join(["<!-- reach -->", *lines, "<!-- end -->"])
    return re.sub(r"<!-- reach -->.*?<!-- end -->", table, page.read_text(), flags=re.S)
