"""The child's side of `explore`: try each scenario that the host asks for, and answer."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from loadercheck.fixtures.scenarios.scenario import Scenario
from loadercheck.fixtures.scenarios.session import Outcome, Session
from loadercheck.fixtures.sync import wait_until

from ..backend import Backend
from ..runtime import cell
from ..verdicts import Unsupported


def serve(backend: Backend) -> None:
    session, mailbox = Session(backend), Path(cell.settings()["mailbox"])
    question, answer = str(mailbox / "question"), str(mailbox / "answer")
    while True:
        while not wait_until(lambda: cell.read_lines(question), 1):
            pass
        asked = cell.read_lines(question)[-1]
        Path(question).unlink()
        if asked is None:
            return
        scenario = Scenario.from_json(asked["scenario"])
        session.left_out.clear()
        try:
            outcome = session.attempt(asked["rule"], scenario)
        except Unsupported as lacking:
            outcome = Outcome(scenario, "unsupported", str(lacking))
        played = {**outcome._asdict(), "scenario": asdict(outcome.scenario)}
        cell.append_line(answer, {**played, "left_out": sorted(+session.left_out)})
