"""A run's failures as an expectations file, for its owner to review."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from loadercheck.fixtures.scenarios import Scenario

from ..plan.expectations import FORMAT
from ..run.results import CellResult, Results
from ..run.signatures import Identity, identity
from ..verdicts import FindingData
from .cells import is_twin
from .text import printable

_HEADER = f"""\
# Known failures, for `loadercheck run --expectations FILE`. Review each: fix it or keep it.
# A cell that stops failing, fails in another way, or goes beyond `at_most` turns the run red.
format = {FORMAT}
"""
# Traits that the failing scenarios would have in common only by chance.
_SIZES = {"length", "samples", "batch_size", "epochs", "latest_save", "saved_batches"}
_LEAK_HEADROOM = 2  # A rate of growth differs from run to run.


class _Failure(NamedTuple):
    cell: CellResult
    finding: FindingData
    traits: dict[str, Any]  # Of its scenario, if it has one.


def _failures(cell: CellResult) -> Iterator[_Failure]:
    for failed in cell["failed_scenarios"]:
        traits = Scenario.from_json(failed["scenario"]).traits
        yield from (_Failure(cell, finding, traits) for finding in failed["findings"])
    yield from (_Failure(cell, finding, {}) for finding in cell["findings"])


def _when(failed: list[dict[str, Any]]) -> dict[str, Any]:
    """What all the failing scenarios have in common, and a plain one has not."""
    plain, common = Scenario().traits, dict[str, Any]()
    for name in sorted(failed[0].keys() - _SIZES):
        values = sorted({traits[name] for traits in failed})
        if plain[name] in values:
            continue
        if name == "variants":
            common[name] = sorted({variant for variants in values for variant in variants})
        elif type(plain[name]) is int:
            common[name] = f">={plain[name] + 1}"
        else:
            common[name] = values[0] if len(values) == 1 else values
    return common


def _at_most(findings: list[FindingData]) -> dict[str, float | str]:
    """The most that was seen of each amount."""
    amounts = [finding["amounts"] for finding in findings]
    headroom = _LEAK_HEADROOM if findings[0]["verdict"] == "leak" else 1
    bounds: dict[str, float | str] = {
        name: math.ceil(headroom * max(seen[name] for seen in amounts)) for name in amounts[0]
    }
    # Samples that take the places of others come of a wrong order, and their count is chance.
    if all(seen.get("lost") == seen.get("repeated", 0) for seen in amounts):
        bounds |= {"lost": "repeated", "repeated": "lost"}
    return bounds


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{_key(name)} = {_toml(part)}" for name, part in value.items())
        return f"{{ {', '.join(pairs)} }}"
    # For the rest, JSON's spelling is also TOML's. DEL is the one character that JSON leaves bare.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _toml(name)


def _entry(same: Identity, failures: list[_Failure]) -> str:
    cell, finding, traits = failures[0]
    # A cell of scenarios shows one known failure, which need not be this one.
    known = cell["known"] if cell["as_expected"] and not traits else None
    fields = {
        "reproducer": cell["reproducer"],
        "backend": cell["backend"],
        "workers": sorted({failure.cell["workers"] for failure in failures}),
        "start_methods": [cell["start_method"]],
        "when": _when([failure.traits for failure in failures]),
        "verdict": same.verdict,
        "finding": dict(same.facts),
        "at_most": _at_most([failure.finding for failure in failures]),
        "upstream": known["upstream"] if known else "unreported",
        "url": known["url"] if known else "",
        "note": (known and known["note"]) or printable(finding["text"]),
    }
    lines = [f"{name} = {_toml(value)}" for name, value in fields.items() if value]
    return "\n".join([f"# {printable(cell['rule'])}", "[[known]]", *lines, ""])


def render(results: Results) -> str:
    groups: dict[tuple[str, str, str, bool, Identity], list[_Failure]] = {}
    for cell in results["cells"]:
        for failure in () if is_twin(cell) else _failures(cell):
            place = (cell["reproducer"], cell["backend"], cell["start_method"])
            key = (*place, bool(failure.traits), identity(failure.finding))
            groups.setdefault(key, []).append(failure)
    return "\n".join([_HEADER, *(_entry(key[-1], group) for key, group in groups.items())])
