"""List the reproducers and the backends."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..declare import DeclarationError
from ..plan import backends, catalogue, options
from ..plan.backends import BackendInfo
from ..plan.catalogue import Entry
from ..report import outputs
from ..report.text import columns, printable
from ..run.results import FORMAT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the list")
    options.add_to(parser.add_argument, {"--reproducers": options.SELECTING["--reproducers"]})


def describe(entry: Entry, known_backends: list[BackendInfo]) -> dict[str, Any]:
    proofs = [
        {
            "backend": backend.name,
            "fails_on": [" ".join(options.spell(pins)) for pins in proof.fails_on],
            "passes_on": [" ".join(options.spell(pins)) for pins in proof.passes_on],
        }
        for backend in known_backends
        for proof in backend.proofs
        if proof.reproducer == entry.name
    ]
    evidence = "proved and open" if proofs else "shown only on its twin"
    if any(proof["passes_on"] for proof in proofs):
        evidence = "proved with a fix"
    reproducer = entry.reproducer
    described = {
        "name": entry.name,
        "reports": list(reproducer.reports),
        "kind": reproducer.kind,
        "rule": reproducer.rule,
        "timeout": reproducer.timeout,
        "budget_bytes": reproducer.memory,
    }
    return (
        described if entry.judges_dataset else described | {"evidence": evidence, "proofs": proofs}
    )


def main(arguments: argparse.Namespace) -> int:
    entries = catalogue.find(options.parse(arguments).folders)
    known_backends = [backends.load(name, entries) for name in backends.names()]
    listed: dict[str, list[dict[str, Any]]] = {"reproducers": [], "dataset_checks": []}
    status = 0
    for entry in entries.values():
        try:
            section = "dataset_checks" if entry.judges_dataset else "reproducers"
            listed[section].append(describe(entry, known_backends))
        except DeclarationError as error:
            print(f"loadercheck: {printable(str(error))}", file=sys.stderr)
            status = 1
    listed["backends"] = [
        {"name": one.name, "summary": one.summary, "start_methods": list(one.start_methods)}
        for one in known_backends
    ]
    if arguments.json:
        outputs.require_writable("--json", arguments.json.absolute())
        outputs.save(arguments.json, json.dumps({"format": FORMAT, **listed}, indent=1) + "\n")
    for section, title, keys in (
        ("reproducers", "REPRODUCER", ("kind", "evidence")),
        ("dataset_checks", "WITH --dataset", ("rule",)),
        ("backends", "BACKEND", ("summary",)),
    ):
        rows = [[one[key] for key in ("name", *keys)] for one in listed[section]]
        print(columns([[title, *map(str.upper, keys)], *rows]), end="\n\n")
    return status
