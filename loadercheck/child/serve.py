"""The child's side of a mailbox: `explore` asks for scenarios, and a diagnosis for checks."""

from __future__ import annotations

from typing import Any, Callable

from loadercheck.fixtures.scenarios.scenario import Scenario
from loadercheck.fixtures.scenarios.session import Outcome, Session
from loadercheck.fixtures.sync import wait_until

from ..backend import Backend
from ..runtime import cell, mailbox
from ..verdicts import Unsupported


def answer_with(answer: Callable[[Any], object]) -> None:
    folder = cell.settings()["mailbox"]
    asked: list[Any] = []

    def has_come() -> bool:
        asked[:] = mailbox.collect(folder, mailbox.QUESTION)
        return bool(asked)

    while True:
        while not wait_until(has_come, 1):
            pass
        if asked[-1] is None:
            return
        mailbox.post(folder, mailbox.ANSWER, answer(asked[-1]))


def serve(backend: Backend) -> None:
    session = Session(backend)

    def attempt(asked: dict[str, Any]) -> dict[str, Any]:
        scenario = Scenario.from_json(asked["scenario"])
        session.left_out.clear()
        try:
            outcome = session.attempt(asked["rule"], scenario)
        except Unsupported as lacking:
            outcome = Outcome(scenario, "unsupported", str(lacking))
        about = {"left_out": sorted(+session.left_out), "variants": list(session.variants)}
        return {**outcome.to_json(), **about}

    answer_with(attempt)
