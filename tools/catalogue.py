"""Write the catalogue, the matrix and the README's generated parts. `--check` only compares.

Results files may be named: their squares replace those of the matrix.
"""

import ast
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import matrix
import reach_page
import readme

from loadercheck.cli.listing import describe
from loadercheck.declare import KINDS
from loadercheck.plan import backends, catalogue, expectations
from loadercheck.plan.backends import BackendInfo
from loadercheck.plan.matrix import plan
from loadercheck.plan.options import Request

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """\
# Catalogue

`python tools/catalogue.py` writes this page. Every reproducer passes on the reference and fails
on its twin. Of the {total}:

- {proved with a fix} are **proved with a fix**: a real release fails, and a later one passes.
- {proved and open} are **proved and open**: they fail on the current release.
- {shown only on its twin} are **shown only on their twins**: no release is held up as their proof.

`tox -e history` runs the proofs. A report is **proved** if the reproducer fails for its cause on a
real release of that project. One that is **not proved** only shows where the rule comes from: we
do not claim that the reproducer catches that report's bug, even if its library is a backend here.

The last column has the locked releases' known failures: a **bug** is reported upstream,
**documented** behaviour is in the library's docs and proves nothing, and an **unreported** failure
is neither. The files in `loaders/backends/` have the sources.
"""


def link(url: str) -> str:
    match urlparse(url).path.strip("/").split("/"):
        case [_, project, kind, number]:
            return f"[{project} {number[:7] if kind == 'commit' else number}]({url})"
        case _:
            return f"[report]({url})"


def proved_reports() -> set[tuple[str, str]]:
    """Each reproducer with the report that the known failure of one of its proofs cites."""
    failing = [cell for cell in plan(Request(prove=True)) if cell.proves == "fails"]
    return {(cell.entry.name, cell.proved.url) for cell in failing}


def reports(described: dict[str, Any], proved: set[tuple[str, str]]) -> str:
    links = [
        f"{link(url)}: {'proved' if (described['name'], url) in proved else 'not proved'}"
        for url in described["reports"]
    ]
    return "<br>".join(links) or "no link"


def evidence(described: dict[str, Any]) -> str:
    lines = []
    for proof in described["proofs"]:
        fails, passes = (
            ", ".join(proof[key]).replace("==", " ") for key in ("fails_on", "passes_on")
        )
        fixed = f"passes on {passes}" if passes else "open"
        lines.append(f"`{proof['backend']}` fails on {fails}; {fixed}")
    return "<br>".join([f"**{described['evidence']}**" if lines else described["evidence"], *lines])


def failures(reproducer: str, known_backends: list[BackendInfo]) -> str:
    names: dict[str, dict[str, None]] = {label: {} for label in expectations.UPSTREAM}
    for backend in known_backends:
        for known in matrix.on_locked_release(backend, reproducer):
            names[known.upstream][backend.name] = None
    return "<br>".join(f"**{label}**: {', '.join(some)}" for label, some in names.items() if some)


def render(corpus: list[dict[str, Any]], known: list[BackendInfo]) -> str:
    counts = Counter(one["evidence"] for one in corpus)
    counts["total"] = len(corpus)
    lines, proved = [INTRODUCTION.format_map(counts)], proved_reports()
    for kind in KINDS:
        lines += [
            f"## {kind.title()}\n",
            "| Reproducer | Rule | Reports | Evidence | Fails on |",
            "|---" * 5 + "|",
        ]
        for one in corpus:
            if one["kind"] == kind:
                name = f"[{one['name']}](../reproducers/{one['name']}.py)"
                rule = one["rule"].replace("|", "\\|")
                row = [
                    name,
                    rule,
                    reports(one, proved),
                    evidence(one),
                    failures(one["name"], known),
                ]
                lines.append(f"| {' | '.join(row)} |")
        lines.append("")
    return "\n".join([*lines, *variants(known), ""])


def variants(known: list[BackendInfo]) -> list[str]:
    """Read from the source, since importing a backend needs its library."""
    lines = [
        "## Variants\n",
        "| Backend | [Variants](scenarios.md#variants) | Left out |",
        "|---|---|---|",
    ]
    without = []
    modules = (ast.parse(path.read_text()) for path in backends.FOLDER.rglob("*.py"))
    declared = {
        node.name
        for module in modules
        for node in module.body
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }
    for backend in known:
        path = backends.FOLDER / backend.name / "variants.py"
        if not path.exists():
            without += [f"`{backend.name}`"] if backend.package else []
            continue
        module = ast.parse(path.read_text())
        names = []
        for node in module.body:
            if isinstance(node, ast.FunctionDef) and node.decorator_list:
                names.append(node.name)
            elif isinstance(node, ast.ImportFrom) and node.level:
                names += [alias.name for alias in node.names if alias.name in declared]
        left_out = " ".join((ast.get_docstring(module) or "").partition("Left out:")[2].split())
        link = f"[{backend.name}](../loaders/backends/{backend.name}/variants.py)"
        lines.append(f"| {link} | {', '.join(f'`{name}`' for name in names)} | {left_out} |")
    return [*lines, f"\nThese run only their default pipeline: {', '.join(without)}."]


def pages(results: list[Path]) -> dict[str, str]:
    entries = catalogue.find()
    known = [backends.load(name, entries) for name in backends.names()]
    corpus = [describe(entry, known) for entry in entries.values() if not entry.judges_dataset]
    return {
        "docs/catalogue.md": render(corpus, known),
        "docs/matrix.md": matrix.render(ROOT / "docs/matrix.md", corpus, known, results),
        "docs/reach.md": reach_page.render(ROOT / "docs/reach.md"),
        "README.md": readme.render(ROOT, corpus, known),
    }


if __name__ == "__main__":
    for name, text in pages([Path(word) for word in sys.argv[1:] if word != "--check"]).items():
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text)
        elif (ROOT / name).read_text() != text:
            sys.exit(f"{name} is out of date: run python tools/catalogue.py")
