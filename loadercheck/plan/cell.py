"""One reproducer on one backend, at one worker count and start method."""

import shlex
from dataclasses import dataclass, replace
from typing import Literal

from ..environments.build import Recipe, name_of
from ..runtime import evidence
from . import recipes
from .backends import BackendInfo
from .catalogue import Entry
from .expectations import Known
from .options import Pins, Request, spell
from .policy import Policy


@dataclass(frozen=True)
class Cell:
    entry: Entry
    backend: BackendInfo
    request: Request
    policy: Policy
    workers: int
    start_method: str
    pins: Pins = ()
    known: tuple[Known, ...] = ()
    proves: Literal["", "fails", "passes"] = ""
    precomputed_verdict: tuple[str, str] | None = None  # With its reason. It needs no process.
    symptom_matched: bool = False  # Scenario by scenario, and so not against the whole diagnosis.
    stale: tuple[Known, ...] = ()  # Entries that explained nothing in the scenarios that ran.

    @property
    def label(self) -> str:
        return "-".join([self.backend.name, str(self.workers), self.start_method, *self._pins])

    @property
    def file(self) -> str:
        return f"reproducers/{'dataset/' * self.entry.judges_dataset}{self.entry.name}.py"

    @property
    def id(self) -> str:
        """pytest's node id, which is the same in a checkout and in an installation."""
        return f"{self.file}::{self.label}"

    @property
    def _pins(self) -> tuple[str, ...]:
        return spell(self.pins)

    @property
    def adapter(self) -> str:
        return f"{self.entry.twin_module}:Twin" if self.policy.runs_twin else self.backend.adapter

    @property
    def in_users_interpreter(self) -> bool:
        """Its packages are the user's, and may change between runs."""
        return self.policy.own_interpreter or bool(self.request.python)

    @property
    def starts_warm(self) -> bool:
        """Whether it may be forked from a template. Proofs and a user's code never are."""
        if self.precomputed_verdict or self.request.cold or self.request.prove:
            return False
        return self.entry.in_corpus and not self.policy.own_interpreter

    @property
    def evidence(self) -> list[str]:
        """What a pass needs, beside what the fixtures ask for as they are used.

        A private reproducer may rightly load nothing, as one about `len()` does.
        """
        if not self.entry.in_corpus:
            return []
        workers = [evidence.A_WORKER, evidence.TWO_WORKERS][: self.entry.reproducer.min_workers]
        return [evidence.BATCHES, *workers]

    @property
    def may_lack(self) -> tuple[str, ...] | None:
        """The features that the backend is declared to lack. None if it may lack any.

        A declaration describes the locked release, and what the corpus asks of it.
        """
        older = recipes.is_older_than_locked(self.backend, self.pins)
        declared = self.policy.declares_features and self.entry.in_corpus and not older
        # A few variants may leave a rule nothing to judge.
        declared &= "none" in (self.request.variants or ["none"])
        return self.backend.lacks if declared else None

    @property
    def proved(self) -> Known:
        """For a proof's failing release: its own entry, before those that hold for any."""
        holding = [known for known in self.known if known.holds_for(dict(self.pins))]
        return next((known for known in holding if known.versions), holding[0])

    @property
    def recipe(self) -> Recipe:
        needs, pins = self.entry.reproducer.needs, self.pins
        if self.policy.own_interpreter:
            return recipes.in_own_interpreter(needs, pins, self.request.python)
        if self.request.python:
            recipe = recipes.in_own_interpreter(needs, pins, self.request.python)
            return replace(recipe, variables=tuple(self.backend.setups[0].variables.items()))
        return recipes.for_backend(self.backend, needs, pins, self.request.newest)

    @property
    def packages(self) -> list[str]:
        """Those whose versions the cell reports."""
        setup = recipes.setup_for(self.backend, self.pins)
        named = [*setup.packages, *setup.follows, *self.entry.reproducer.needs, *self._pins]
        named += [requirement for known in self.known for requirement in known.versions]
        return sorted({"numpy", *map(name_of, named)} - {"python"})

    @property
    def command(self) -> str:
        """Runs this cell again, from the folder of the first run."""
        request = self.request
        words = ["loadercheck", "run", self.entry.name, "--backend", self.backend.name]
        words += ["--workers", str(self.workers), "--start-method", self.start_method]
        options = [
            *(("--pin", pin) for pin in self._pins),
            *(("--variant", name) for name in request.variants),
            *(("--expectations", str(path)) for path in request.expectations),
            *(("--reproducers", str(path)) for path in request.folders),
            *[("--dataset", request.dataset)] * bool(request.dataset),
            *[("--ranks", str(request.ranks))] * bool(request.ranks),
            *[("--python", request.python)] * bool(request.python),
            *[("--seed", str(request.seed))] * bool(request.seed),
            *[("--newest",)] * request.newest,
        ]
        if request.cold or request.prove:
            options.append(("--cold",))
        return shlex.join(words + [word for option in options for word in option])
