"""A run's failures as an expectations file, for its owner to review."""

import json
from collections.abc import Iterator
from typing import Any

from loadercheck.fixtures.scenarios import Scenario

from ..plan.expectations import FORMAT
from ..run.results import CellResult, Results
from ..run.scenarios import headline, outcome_of
from ..run.signatures import signature
from ..verdicts import FAILURES
from .cells import is_twin
from .text import printable

_HEADER = f"""\
# Known failures, for `loadercheck run --expectations FILE`. Review each: fix it or keep it.
# A cell that stops failing, or fails in another way, turns the run red.
format = {FORMAT}
"""


def _failures(cell: CellResult) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Each one's verdict, signature and headline, and the traits of its scenario."""
    for outcome in map(outcome_of, cell["failed_scenarios"]):
        pattern = signature(outcome.verdict, outcome.complaint)
        yield outcome.verdict, pattern, headline(outcome), outcome.scenario.traits
    if cell["verdict"] in FAILURES and not cell["failed_scenarios"]:
        known = cell["known"] if cell["as_expected"] else None
        pattern = known["signature"] if known else signature(cell["verdict"], cell["detail"])
        yield cell["verdict"], pattern, cell["headline"], {}


def _when(failed: list[dict[str, Any]]) -> str:
    """What all the failing scenarios have in common, and a plain one has not."""
    plain, common = Scenario().traits, {}
    for name in failed[0].keys() - {"length", "batch_size", "epochs"}:
        values = sorted({traits[name] for traits in failed})
        if plain[name] not in values:
            number = type(plain[name]) is int
            common[name] = (
                f">={plain[name] + 1}" if number else values[0] if len(values) == 1 else values
            )
    pairs = (f"{name} = {json.dumps(value)}" for name, value in sorted(common.items()))
    return f"when = {{ {', '.join(pairs)} }}" if common else ""


def render(results: Results) -> str:
    groups: dict[tuple[str, ...], list[tuple[CellResult, str, dict[str, Any]]]] = {}
    for cell in results["cells"]:
        for verdict, pattern, said, traits in () if is_twin(cell) else _failures(cell):
            names = (cell["reproducer"], cell["backend"], cell["start_method"])
            groups.setdefault((*names, verdict, pattern), []).append((cell, said, traits))
    entries = [_HEADER]
    for (reproducer, backend, method, verdict, pattern), failures in groups.items():
        cells, headlines, scenarios = zip(*failures, strict=True)
        # A cell of scenarios shows one known failure, which need not be this one.
        known = None if scenarios[0] else cells[0]["known"]
        fields = {
            "reproducer": reproducer,
            "backend": backend,
            "workers": sorted({cell["workers"] for cell in cells}),
            "start_methods": [method],
            "verdict": verdict,
            "signature": pattern,
            "upstream": known["upstream"] if known else "unreported",
            "url": known["url"] if known else "",
            "note": (known and known["note"]) or printable(headlines[0]),
        }
        # For strings and lists of them, JSON's spelling is also TOML's.
        lines = [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in fields.items() if v]
        lines += filter(None, [_when(list(scenarios))])
        entries.append("\n".join([f"# {printable(cells[0]['rule'])}", "[[known]]", *lines, ""]))
    return "\n".join(entries)
