"""Known failures. A cell that has none is expected to pass."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from loadercheck.fixtures.scenarios.scenario import AFTER_SAVE, ORDERS, Scenario

from ..declare import START_METHODS
from ..usage import unknown
from ..verdicts import FAILURES, FindingData
from . import bounds
from .tables import Table

FORMAT = 1
UPSTREAM = ("bug", "documented", "unreported")
METHODS = (*START_METHODS, "threads")
_REGEX_FACTS = ("message", "printed")
_SOURCE = ("upstream", "url")

Pairs = tuple[tuple[str, Any], ...]
Causes = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Known:
    reproducer: str
    verdict: str
    signature: str  # A regex for the whole diagnosis. It may be empty if there is a `finding`.
    upstream: str
    url: str = ""
    note: str = ""
    backend: str = ""
    versions: tuple[str, ...] = ()
    workers: str | tuple[int, ...] = ""
    start_methods: tuple[str, ...] = ()
    when: Pairs = ()  # The traits of the scenarios in which it holds.
    finding: Pairs = ()  # The kind and the facts of the findings that it explains.
    at_most: Pairs = ()  # A bound for each amount. One that has none must be 0.
    cause: str = ""
    place: str = field(default="", compare=False)  # Its file and line.

    def covers(self, backend: str, workers: int, start_method: str) -> bool:
        if isinstance(self.workers, str):
            counted = SpecifierSet(self.workers).contains(str(workers))
        else:
            counted = workers in self.workers
        method = start_method in self.start_methods or not self.start_methods
        return counted and method and self.backend in ("", backend)

    def applies_to(self, scenario: Scenario, workers: int) -> bool:
        numbers = numbers_of(workers, scenario)
        return all(_matches(numbers[name], wanted, numbers) for name, wanted in self.when)

    def holds_for(self, versions: Mapping[str, str]) -> bool:
        return all(satisfied(requirement, versions) for requirement in self.versions)

    def objection(self, found: FindingData, diagnosis: str, numbers: Mapping[str, Any]) -> str:
        """Why this entry does not explain the finding. Empty if it does.

        numbers: what a bound may use beside the finding's own, such as `workers` and `ranks`.
        """
        if found["verdict"] != self.verdict:
            return f"the verdict is {found['verdict']}"
        if not re.search(self.signature, diagnosis):
            return "the signature does not match"
        if not self.finding:
            return ""
        facts = {**found["facts"], "kind": found["kind"]}
        for name, wanted in self.finding:
            if not _fact_matches(name, facts, wanted):
                return f"{name} is {facts[name]!r}" if name in facts else f"it has no {name}"
        return self._excess(found, numbers)

    def _excess(self, found: FindingData, numbers: Mapping[str, Any]) -> str:
        limits = dict.fromkeys(found["amounts"], "0") | dict(self.at_most)
        known = dict.fromkeys(limits, 0) | {**numbers, **found["facts"], **found["amounts"]}
        values = {name: value for name, value in known.items() if isinstance(value, int | float)}
        for name, bound in limits.items():
            try:
                limit = bounds.evaluate(bound, values)
                if values[name] > limit:
                    return f"{name} is {values[name]:,}, and the entry allows {limit:,}"
            except KeyError as missing:
                return f"the bound of {name} needs the number {missing}, which the finding lacks"
            except ZeroDivisionError:
                return f"the bound of {name} divides by 0"
        return ""

    @property
    def symptom(self) -> str:
        """What it matches, in a line."""
        facts = [f"{name} {wanted}" for name, wanted in self.finding]
        limits = [f"{name} at most {bound}" for name, bound in self.at_most]
        return ", ".join(filter(None, [self.signature, *facts, *limits]))

    def named_in(self, found: FindingData) -> FindingData:
        return {**found, "cause": self.cause or self.url or self.note or self.symptom}


def numbers_of(workers: int, scenario: Scenario | None = None) -> dict[str, Any]:
    """What `when` and a bound can name. With no workers the caller is the one reader."""
    traits = scenario.traits if scenario else {}
    return {**traits, "workers": workers, "readers": max(workers, 1)}


def _fact_matches(name: str, facts: Mapping[str, Any], wanted: Any) -> bool:
    # Any frame on the stack will do, and any of the errors that were printed.
    fact = facts.get("frames" if name == "frame" else name, [])
    values = fact if isinstance(fact, list) else [fact]
    if name in _REGEX_FACTS:
        return any(re.search(wanted, str(value)) for value in values)
    return any(_matches(value, wanted, facts) for value in values)


def _matches(value: object, wanted: object, numbers: Mapping[str, Any]) -> bool:
    if isinstance(value, tuple):  # A scenario's variants, of which any will do.
        return any(_matches(name, wanted, numbers) for name in value or ("none",))
    if isinstance(wanted, str) and type(value) is int:
        try:
            return bounds.holds(value, wanted, numbers)
        except (ValueError, KeyError, TypeError, ZeroDivisionError):
            return False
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
    table.allow("format", "cause", "known")
    return read_entries(table, reproducers)


_KEYS = [name for name in Known.__dataclass_fields__ if name != "place"]


def read_causes(table: Table) -> Causes:
    """Each `[cause.NAME]`: a source, and the keys that its entries have unless they set them."""
    causes = table.get("cause", dict, {})
    for name in causes:
        table.inner("cause", name).allow(*(key for key in _KEYS if key != "cause"))
    return causes


def read_entries(
    table: Table, reproducers: Collection[str], shared: Causes | None = None
) -> tuple[Known, ...]:
    causes = {**(shared or {}), **read_causes(table)}
    known: list[Known] = []
    for entry in table.entries("known"):
        entry.allow(*_KEYS)
        if "cause" in entry.values:
            entry = _with_cause(entry, causes[entry.choice("cause", causes)])
        known += [_known(entry, name) for name in entry.choices("reproducer", reproducers)]
    return tuple(known)


def _with_cause(entry: Table, cause: Mapping[str, Any]) -> Table:
    for key in _SOURCE:
        if key in entry.values:
            entry.fail(key, f"an entry has the {key} of its cause: remove this line")
    values = {**cause, **entry.values}
    if "note" in cause and "note" in entry.values:
        values["note"] = f"{cause['note']} {entry.get('note', str)}"
    return replace(entry, values=values)


def _known(entry: Table, reproducer: str) -> Known:
    known = Known(
        reproducer=reproducer,
        verdict=entry.choice("verdict", FAILURES),
        signature=_regex(entry, "signature", entry.get("signature", str, "")),
        upstream=entry.choice("upstream", UPSTREAM, "unreported"),
        url=entry.get("url", str, ""),
        note=entry.get("note", str, ""),
        backend=entry.get("backend", str, ""),
        versions=requirements(entry, "versions"),
        workers=_workers(entry),
        start_methods=start_methods(entry),
        when=_when(entry),
        finding=_finding(entry),
        at_most=_at_most(entry),
        cause=entry.get("cause", str, ""),
        place=entry.place,
    )
    if not known.signature and not known.finding:
        entry.fail("finding", "this entry needs signature = ... or finding = { kind = ... }")
    if known.upstream != "unreported" and not known.url:
        entry.fail("upstream", f'upstream = "{known.upstream}" needs the url that says so')
    return known


def _regex(entry: Table, key: str, regex: str) -> str:
    what = "signature" if key == "signature" else "pattern"
    repeats = re.findall(r"(?<!\\)\{(\d+)", regex)
    if len(regex) > 2000 or math.prod(max(int(count), 1) for count in repeats) > 1_000_000:
        entry.fail(key, f"a {what} may have 2,000 characters and 1,000,000 repeats")
    try:
        if key in entry.values and re.search(regex, ""):
            entry.fail(key, f"the {what} matches anything: name the symptom")
    except (re.error, OverflowError, RecursionError) as error:
        entry.fail(key, f"the {what} is not a regular expression: {error}")
    return regex


def _finding(entry: Table) -> Pairs:
    finding = entry.get("finding", dict, {})
    if finding and "kind" not in finding:
        entry.fail("finding", 'a finding needs its kind, as in finding = { kind = "samples" }')
    for name, wanted in finding.items():
        values = wanted if isinstance(wanted, list) and name not in _REGEX_FACTS else [wanted]
        kinds = (str,) if name in _REGEX_FACTS else (str, int, bool)
        if not values or any(type(value) not in kinds for value in values):
            entry.fail("finding", f"{name} cannot be {wanted!r}")
        if name in _REGEX_FACTS:
            _regex(entry, "finding", wanted)
    return _pairs(finding)


def _at_most(entry: Table) -> Pairs:
    at_most = {name: str(bound) for name, bound in entry.get("at_most", dict, {}).items()}
    if at_most and "finding" not in entry.values:
        entry.fail("at_most", "at_most bounds a finding: add finding = { kind = ... }")
    for name, bound in at_most.items():
        try:
            bounds.check(bound)
        except ValueError as error:
            entry.fail("at_most", f"{name}: {error}")
    return _pairs(at_most)


_CHOICES = {"order": ORDERS, "after_save": tuple(AFTER_SAVE)}


def _when(entry: Table) -> tuple[tuple[str, Any], ...]:
    traits, when = Scenario().traits, entry.get("when", dict, {})
    for name, wanted in when.items():
        if name not in traits:
            entry.fail("when", unknown("trait", name, traits))
        kind = type(traits[name])
        if name == "variants":
            names = wanted if isinstance(wanted, list) else [wanted]
            if not names or not all(isinstance(variant, str) for variant in names):
                entry.fail("when", f"variants must be a name or a list of names, not {wanted!r}")
            continue
        if kind is int and isinstance(wanted, str):
            valid = bounds.is_comparison(wanted, numbers_of(1, Scenario()))
        else:
            values = wanted if isinstance(wanted, list) else [wanted]
            valid = all(
                type(value) is kind and value in _CHOICES.get(name, values) for value in values
            )
        if not valid:
            examples = {bool: "true or false", int: '2, [1, 3] or ">=2"'}
            example = examples.get(kind) or " or ".join(_CHOICES[name])
            entry.fail("when", f"{name} must be {example}, not {wanted!r}")
    return _pairs(when)


def _pairs(values: Mapping[str, Any]) -> Pairs:
    return tuple((name, tuple(v) if isinstance(v, list) else v) for name, v in values.items())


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
