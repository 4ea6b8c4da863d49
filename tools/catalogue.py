"""Write docs/catalogue.md from the reproducers and the proofs. `--check` only compares."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from loadercheck.cli.listing import describe
from loadercheck.declare import KINDS
from loadercheck.plan import backends, catalogue

PAGE = Path(__file__).resolve().parents[1] / "docs" / "catalogue.md"
INTRODUCTION = """\
# Catalogue

`python tools/catalogue.py` writes this page. Every reproducer passes on the reference and fails
on its twin. Of the {total}:

- {proved with a fix} are **proved with a fix**: a real release fails, and a later one passes.
- {proved and open} are **proved and open**: they fail on the current release.
- {shown only on its twin} are **shown only on their twins**: no release is held up as their proof.

`tox -e history` runs the proofs. A report shows the root cause, not always in a library that is a
backend here. Each backend's known failures are in its file in `loaders/backends/`.
"""


def link(url: str) -> str:
    match urlparse(url).path.strip("/").split("/"):
        case [_, project, kind, number]:
            return f"[{project} {number[:7] if kind == 'commit' else number}]({url})"
        case _:
            return f"[report]({url})"


def evidence(described: dict[str, Any]) -> str:
    lines = []
    for proof in described["proofs"]:
        fails, passes = (
            ", ".join(proof[key]).replace("==", " ") for key in ("fails_on", "passes_on")
        )
        fixed = f"passes on {passes}" if passes else "open"
        lines.append(f"`{proof['backend']}` fails on {fails}; {fixed}")
    return "<br>".join([f"**{described['evidence']}**" if lines else described["evidence"], *lines])


def render() -> str:
    entries = catalogue.find()
    known = [backends.load(name, entries) for name in backends.names()]
    corpus = [describe(entry, known) for entry in entries.values() if not entry.judges_dataset]
    counts = Counter(one["evidence"] for one in corpus)
    counts["total"] = len(corpus)
    lines = [INTRODUCTION.format_map(counts)]
    for kind in KINDS:
        lines += [
            f"## {kind.title()}\n",
            "| Reproducer | Rule | Reports | Evidence |",
            "|---" * 4 + "|",
        ]
        for one in corpus:
            if one["kind"] == kind:
                name = f"[{one['name']}](../reproducers/{one['name']}.py)"
                reports = ", ".join(map(link, one["reports"])) or "no link"
                rule = one["rule"].replace("|", "\\|")
                lines.append(f"| {name} | {rule} | {reports} | {evidence(one)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(render())
    elif not PAGE.exists() or PAGE.read_text() != render():
        sys.exit("docs/catalogue.md is out of date: run python tools/catalogue.py")
