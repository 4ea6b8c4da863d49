"""The parts of the README that lie between `<!-- NAME -->` and `<!-- end -->`."""

import re
from pathlib import Path
from typing import Any

import reach_page
from matrix import on_locked_release

from loadercheck.plan import recipes
from loadercheck.plan.backends import BackendInfo
from loadercheck.plan.expectations import UPSTREAM

FOUNDING = (
    *("early_pool_termination", "tqdm_leak", "readonly_graph_leak"),
    *("recordio_in_workers", "recursion_on_reinit"),
)


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def _founding(corpus: list[dict[str, Any]]) -> str:
    rows = []
    for one in (one for name in FOUNDING for one in corpus if one["name"] == name):
        proof = one["proofs"][0]
        fails, passes = (
            ", ".join(proof[key]).replace("==", " ") for key in ("fails_on", "passes_on")
        )
        name = f"[{one['name']}](reproducers/{one['name']}.py)"
        rows.append([name, one["rule"], fails, passes or "still open"])
    return _table(["Reproducer", "Rule", "Fails on", "Passes on"], rows)


def _libraries(known: list[BackendInfo]) -> dict[str, list[BackendInfo]]:
    libraries: dict[str, list[BackendInfo]] = {}
    for backend in known:
        if backend.package and not backend.name.startswith("reference"):
            libraries.setdefault(backend.package, []).append(backend)
    return dict(sorted(libraries.items()))


def _scoreboard(corpus: list[dict[str, Any]], known: list[BackendInfo]) -> str:
    rows = []
    for package, backends in _libraries(known).items():
        failing = {
            (entry.upstream, entry.reproducer)
            for backend in backends
            for one in corpus
            for entry in on_locked_release(backend, one["name"])
        }
        counts = [str(sum(label == upstream for upstream, _ in failing)) for label in UPSTREAM]
        release = recipes.locked_versions(backends[0])[package]
        names = ", ".join(f"`{backend.name}`" for backend in backends)
        reach = ", ".join(reach_page.share(b.name) for b in backends if b.loading_code)
        rows.append([f"{package} {release}", names, reach or "not measured", *counts])
    head = ["Library", "Backends", "Code reached", "Reported bugs", "Documented", "Unreported"]
    return _table(head, rows)


def _counts(corpus: list[dict[str, Any]], known: list[BackendInfo]) -> str:
    libraries = _libraries(known)
    proved = sum(one["evidence"] == "proved with a fix" for one in corpus)
    return (
        f"There are {len(corpus)} reproducers. {proved} are [proved](docs/catalogue.md) by a real "
        "release that fails and a later one that passes.\n"
        f"They run on {len(libraries)} libraries through {sum(map(len, libraries.values()))} "
        "backends, on two of Python's own pools, and on our reference loader."
    )


def render(root: Path, corpus: list[dict[str, Any]], known: list[BackendInfo]) -> str:
    parts = {
        "founding": _founding(corpus),
        "reproducer": f"```python\n{(root / 'reproducers' / f'{FOUNDING[0]}.py').read_text()}```",
        "counts": _counts(corpus, known),
        "scoreboard": _scoreboard(corpus, known),
    }
    return re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda match: f"<!-- {match[1]} -->\n{parts[match[1]]}\n<!-- end -->",
        (root / "README.md").read_text(),
        flags=re.S,
    )
