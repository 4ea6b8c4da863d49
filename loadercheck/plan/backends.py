"""What the host knows of a backend: its TOML file. Only a cell imports the adapter."""

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from loadercheck.loaders import backends

from ..declare import START_METHODS
from ..usage import UsageError, unknown
from . import expectations
from .expectations import Known
from .options import Pins, parse_pins
from .tables import Table

FOLDER = Path(backends.__file__).resolve().parent
ROLES = ("library", "reference", "twins")
TARGET = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*(\.\w+)*")


@dataclass(frozen=True)
class Setup:
    """An environment. `when` limits it to the pinned releases that need it."""

    when: str = ""
    python: str = ""  # Empty for a backend that runs in the host's interpreter.
    packages: tuple[str, ...] = ("numpy",)
    overrides: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()  # Parts of a meta-package, which move with its pin.
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Proof:
    reproducer: str
    fails_on: tuple[Pins, ...]
    passes_on: tuple[Pins, ...]
    workers: int
    variants: tuple[str, ...]


@dataclass(frozen=True)
class Setting:
    """Something that the adapter chooses, and that the verdicts of these reproducers turn on."""

    reproducers: tuple[str, ...]
    label: str


@dataclass(frozen=True)
class BackendInfo:
    name: str
    adapter: str
    summary: str
    role: str = "library"  # One of ROLES, or "own" for a user's loader.
    package: str = ""
    start_methods: tuple[str, ...] = START_METHODS
    polls_every: int = 0
    workers_from: str = ""  # The backend whose code starts this one's processes, if it has none.
    environment: str = ""  # The backend whose environment this is, and which names its locks.
    setups: tuple[Setup, ...] = (Setup(),)
    lacks: tuple[str, ...] = ()
    reproducers: tuple[str, ...] = ()  # The only ones that it runs, if it names any.
    loading_code: tuple[str, ...] = ()  # The library's modules whose reach is measured.
    settings: tuple[Setting, ...] = ()
    workarounds: tuple[str, ...] = ()
    known: tuple[Known, ...] = ()
    proofs: tuple[Proof, ...] = ()


def names() -> list[str]:
    first = ["reference", "faulty", "pool", "executor"]
    return first + sorted({path.parent.name for path in FOLDER.glob("*/backend.toml")} - set(first))


def load(name: str, reproducers: Collection[str]) -> BackendInfo:
    if TARGET.fullmatch(name):
        # It may well be built on torch, which looks at its workers every 5 s.
        return BackendInfo(name, name, "your own loader", "own", polls_every=5, environment="own")
    if name not in names():
        hint = "; your own is named as MODULE:CALLABLE" if set(name) & set(".:/") else ""
        raise UsageError(unknown("backend", name, names()) + hint)
    table = Table.read(FOLDER / name / "backend.toml")
    table.allow(
        *("summary", "role", "adapter", "package", "start_methods", "polls_every", "workers_from"),
        *("like", "environment", "lacks", "reproducers", "loading_code", "setting", "workarounds"),
        *("cause", "known", "inherits", "not_inherited", "proof"),
    )
    base = (
        load(table.choice("inherits", names()), reproducers) if "inherits" in table.values else None
    )
    like = table.choice("like", names(), name)
    setups = Table.read(FOLDER / like / "backend.toml").entries("environment")
    settings = tuple(_setting(entry, reproducers) for entry in table.entries("setting"))
    return BackendInfo(
        name=name,
        adapter=f"{backends.__name__}.{table.get('adapter', str, f'{name}:Adapter')}",
        summary=table.get("summary", str),
        role=table.choice("role", ROLES, "library"),
        package=table.get("package", str, ""),
        start_methods=expectations.start_methods(table) or START_METHODS,
        polls_every=table.get("polls_every", int, 0),
        workers_from=table.get("workers_from", str, "") and table.choice("workers_from", names()),
        environment=like,
        setups=tuple(map(_setup, setups)) or (Setup(),),
        lacks=table.texts("lacks"),
        reproducers=table.choices("reproducers", reproducers, required=False),
        loading_code=table.texts("loading_code"),
        settings=settings + (base.settings if base else ()),
        workarounds=table.texts("workarounds"),
        known=expectations.read_entries(table, reproducers, _causes()) + _inherited(table, base),
        proofs=tuple(_proof(entry, reproducers) for entry in table.entries("proof")),
    )


def is_built_in(known: Known) -> bool:
    return known.place.startswith(f"{FOLDER}/")


@functools.cache
def _causes() -> expectations.Causes:
    """Those that several backends share."""
    table = Table.read(FOLDER / "causes.toml")
    table.allow("cause")
    return expectations.read_causes(table)


def _inherited(table: Table, base: BackendInfo | None) -> tuple[Known, ...]:
    entries = base.known if base else ()
    named = {name for known in entries for name in (known.reproducer, known.cause) if name}
    left_out = set(table.choices("not_inherited", named, required=False))
    return tuple(known for known in entries if not {known.reproducer, known.cause} & left_out)


def _setting(entry: Table, reproducers: Collection[str]) -> Setting:
    entry.allow("reproducer", "label")
    return Setting(entry.choices("reproducer", reproducers), entry.get("label", str))


def _setup(entry: Table) -> Setup:
    entry.allow(*Setup.__dataclass_fields__)
    return Setup(
        when="".join(expectations.requirements(entry, "when")),
        python=entry.get("python", str),
        packages=expectations.requirements(entry, "packages"),
        overrides=expectations.requirements(entry, "overrides"),
        follows=entry.texts("follows"),
        variables=entry.get("variables", dict, {}),
    )


def _proof(entry: Table, reproducers: Collection[str]) -> Proof:
    def releases(key: str) -> tuple[Pins, ...]:
        try:
            return tuple(parse_pins(text.split()) for text in entry.texts(key))
        except UsageError as error:
            entry.fail(key, str(error))

    entry.allow(*Proof.__dataclass_fields__)
    plain = ("none",) if entry.get("reproducer", str).startswith("scenario_") else ()
    if not entry.texts("fails_on"):
        entry.fail("fails_on", 'a proof needs fails_on = "PACKAGE==VERSION"')
    return Proof(
        reproducer=entry.choice("reproducer", reproducers),
        fails_on=releases("fails_on"),
        passes_on=releases("passes_on"),
        workers=entry.get("workers", int, 2),
        variants=entry.texts("variants") or plain,
    )
