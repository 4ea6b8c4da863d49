"""Known failures. A cell that has none is expected to pass."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from loadercheck.fixtures.scenarios.scenario import ORDERS, Scenario

from ..declare import START_METHODS
from ..usage import unknown
from ..verdicts import FAILURES
from .tables import Table

FORMAT = 1
UPSTREAM = ("bug", "documented", "unreported")
METHODS = (*START_METHODS, "threads")


@dataclass(frozen=True)
class Known:
    reproducer: str
    verdict: str
    signature: str
    upstream: str
    url: str = ""
    note: str = ""
    backend: str = ""
    versions: tuple[str, ...] = ()
    workers: str | tuple[int, ...] = ""
    start_methods: tuple[str, ...] = ()
    when: tuple[tuple[str, Any], ...] = ()  # The traits of the scenarios in which it holds.

    def covers(self, backend: str, workers: int, start_method: str) -> bool:
        if isinstance(self.workers, str):
            counted = SpecifierSet(self.workers).contains(str(workers))
        else:
            counted = workers in self.workers
        method = start_method in self.start_methods or not self.start_methods
        return counted and method and self.backend in ("", backend)

    def applies_to(self, scenario: Scenario) -> bool:
        traits = scenario.traits
        return all(_matches(traits[name], wanted) for name, wanted in self.when)

    def holds_for(self, versions: Mapping[str, str]) -> bool:
        return all(satisfied(requirement, versions) for requirement in self.versions)


def _matches(value: object, wanted: object) -> bool:
    if isinstance(wanted, str) and not isinstance(value, str):
        return SpecifierSet(wanted).contains(str(value))
    return value in (wanted if isinstance(wanted, tuple) else (wanted,))


def satisfied(requirement: str, versions: Mapping[str, str]) -> bool:
    wanted = Requirement(requirement)
    found = {canonicalize_name(name): version for name, version in versions.items()}
    try:
        version = Version(found.get(canonicalize_name(wanted.name), ""))
    except InvalidVersion:
        return False
    return wanted.specifier.contains(version, prereleases=True)


def read_file(path: Path, reproducers: Collection[str]) -> tuple[Known, ...]:
    table = Table.read(path)
    if table.get("format", int, FORMAT) != FORMAT:
        table.fail("format", f"this loadercheck reads format {FORMAT}: upgrade it")
    table.allow("format", "known")
    return read_entries(table, reproducers)


def read_entries(table: Table, reproducers: Collection[str]) -> tuple[Known, ...]:
    known: list[Known] = []
    for entry in table.entries("known"):
        entry.allow(*Known.__dataclass_fields__)
        known += [_known(entry, name) for name in entry.choices("reproducer", reproducers)]
    return tuple(known)


def _known(entry: Table, reproducer: str) -> Known:
    known = Known(
        reproducer=reproducer,
        verdict=entry.choice("verdict", FAILURES),
        signature=_signature(entry),
        upstream=entry.choice("upstream", UPSTREAM, "unreported"),
        url=entry.get("url", str, ""),
        note=entry.get("note", str, ""),
        backend=entry.get("backend", str, ""),
        versions=requirements(entry, "versions"),
        workers=_workers(entry),
        start_methods=start_methods(entry),
        when=_when(entry),
    )
    if known.upstream != "unreported" and not known.url:
        entry.fail("upstream", f'upstream = "{known.upstream}" needs the url that says so')
    return known


def _signature(entry: Table) -> str:
    signature = entry.get("signature", str)
    repeats = re.findall(r"(?<!\\)\{(\d+)", signature)
    if len(signature) > 2000 or math.prod(max(int(count), 1) for count in repeats) > 1_000_000:
        entry.fail("signature", "a signature may have 2,000 characters and 1,000,000 repeats")
    try:
        if re.search(signature, ""):
            entry.fail("signature", "the signature matches anything: name the symptom")
    except (re.error, OverflowError, RecursionError) as error:
        entry.fail("signature", f"the signature is not a regular expression: {error}")
    return signature


def _when(entry: Table) -> tuple[tuple[str, Any], ...]:
    traits, when = Scenario().traits, entry.get("when", dict, {})
    for name, wanted in when.items():
        if name not in traits:
            entry.fail("when", unknown("trait", name, traits))
        kind = type(traits[name])
        if kind is int and isinstance(wanted, str):
            valid = bool(re.fullmatch(r"([<>]=?|[=!]=)\d+(,([<>]=?|[=!]=)\d+)*", wanted))
        else:
            values = wanted if isinstance(wanted, list) else [wanted]
            valid = all(type(one) is kind and (kind is not str or one in ORDERS) for one in values)
        if not valid:
            example = {bool: "true or false", int: '2, [1, 3] or ">=2"'}.get(
                kind, " or ".join(ORDERS)
            )
            entry.fail("when", f"{name} must be {example}, not {wanted!r}")
    return tuple((name, tuple(v) if isinstance(v, list) else v) for name, v in when.items())


def _workers(entry: Table) -> str | tuple[int, ...]:
    value = entry.values.get("workers", "")
    counts = value if isinstance(value, list) else [value]
    if counts and all(type(count) is int and count >= 0 for count in counts):
        return tuple(counts)
    try:
        return str(SpecifierSet(value if isinstance(value, str) else repr(value)))
    except InvalidSpecifier:
        entry.fail("workers", f'workers must be like ">=1" or [2, 4], not {value!r}')


def requirements(entry: Table, key: str) -> tuple[str, ...]:
    for text in entry.texts(key):
        try:
            Requirement(text)
        except InvalidRequirement:
            entry.fail(key, f'{key} must be like "package>=1.2,<2", not {text!r}')
    return entry.texts(key)


def start_methods(entry: Table) -> tuple[str, ...]:
    for method in entry.texts("start_methods"):
        if method not in METHODS:
            entry.fail("start_methods", unknown("start method", method, METHODS))
    return entry.texts("start_methods")
