"""The end of a script: what a finding says was expected, as an assertion on the batches.

`shares` has one list of epochs for each rank, and `other` the same of a second run.
"""

from __future__ import annotations

from typing import NamedTuple

from loadercheck.fixtures.scenarios import Scenario, rules

from ..verdicts import FindingData
from . import CannotExport


class Check(NamedTuple):
    expected: str
    lines: list[str]
    second_run: str = ""  # `uninterrupted`, or `again`.


def check_of(rule: str, scenario: Scenario, finding: FindingData) -> Check:
    kind, facts = finding["kind"], finding["facts"]
    epoch = facts.get("epoch", 1) - 1
    got = f"got = [batch for epochs in shares for batch in epochs[{epoch}]]"
    if kind in ("exception", "none_batch"):
        return Check("batches, and no error", [])
    if rule == "resumes" and kind in ("samples", "batch_count", "order"):
        wanted = got.replace("got", "expected").replace("shares", "other")
        if kind == "samples":
            got, wanted = (_flattened(line) for line in (got, wanted))
        lines = [got, wanted, _assertion("got == expected", "{expected}", "{got}")]
        return Check("what a run gives that is not interrupted", lines, "uninterrupted")
    if kind == "samples":
        return _each_once(scenario, _flattened(got))
    if kind == "order":
        wanted = f"expected = {scenario.indices}[: len(sum(got, []))]"
        line = _assertion("sum(got, []) == expected", "{expected}", "{got}")
        return Check("the samples in the order that they were given", [got, wanted, line])
    if kind == "early_short_batch":
        expected = f"batches of {scenario.batch_size} before the last"
        full = f"all(len(batch) == {scenario.batch_size} for batch in got[:-1])"
        return Check(expected, [got, _assertion(full, expected, "{got}")])
    if kind == "batch_size":
        size = scenario.batch_size
        sizes = f"{size if scenario.drop_last else 1} <= len(batch) <= {size}"
        expected = f"batches of {size}"
        return Check(
            expected, [got, _assertion(f"all({sizes} for batch in got)", expected, "{got}")]
        )
    if kind == "steps":
        steps = f"steps = [len(epochs[{epoch}]) for epochs in shares]"
        expected = "equal steps on the ranks"
        return Check(expected, [steps, _assertion("len(set(steps)) == 1", expected, "{steps}")])
    if kind == "length":
        loader = "make_loader(0)" if scenario.ranks > 1 else "make_loader()"
        lines = [f"length, steps = len({loader}), len(shares[0][{epoch}])"]
        lines.append(_assertion("length == steps", "{length} batches", "{steps}"))
        return Check("as many batches as len() says", lines)
    if kind == "stale_epoch":
        stale = f"stale = [index for index in got if is_left_out(index, {epoch})]"
        expected = "no sample that this epoch leaves out"
        return Check(
            expected, [_flattened(got), stale, _assertion("not stale", expected, "{stale}")]
        )
    if kind == "draws":
        draws = "draws = [draw for epochs in shares for epoch in epochs for draw in sum(epoch, [])]"
        repeats = "repeats = len(draws) - len(set(draws))"
        expected = f"a new draw from {facts['source']} for each sample"
        return Check(
            expected, [draws, repeats, _assertion("not repeats", expected, "{repeats} repeats")]
        )
    return _orders(kind, facts.get("given", ""), finding["verdict"])


def _orders(kind: str, given: str, verdict: str) -> Check:
    if (kind, given) == ("one_order", "two epochs"):
        line = _assertion("shares[0][0] != shares[0][-1]", "a new order", "{shares[0][0]} twice")
        return Check("another order in each epoch", [line])
    if (kind, given) == ("one_order", "two runs with no seed"):
        line = _assertion("shares != other", "a new order", "{shares} twice")
        return Check("another order in each run that has no seed", [line], "again")
    if (kind, given) == ("two_orders", "one seed"):
        line = _assertion("shares == other", "{other}", "{shares}")
        return Check("one order for one seed", [line], "again")
    raise CannotExport(f"it takes the harness to judge this failure ({verdict}: {given or kind})")


def _each_once(scenario: Scenario, got: str) -> Check:
    wanted, may_lose = sorted(scenario.indices), rules.may_lose(scenario)
    spelled = f"range({len(wanted)})" if wanted == list(range(len(wanted))) else repr(wanted)
    lines = [got, f"expected = Counter({spelled})"]
    lines.append(
        "lost, repeated = list((expected - Counter(got)).elements()), Counter(got) - expected"
    )
    expected = f"each sample{f', but for the {may_lose} that drop_last drops' if may_lose else ''}"
    condition = (
        f"len(lost) <= {may_lose} and not repeated" if may_lose else "not lost and not repeated"
    )
    lines.append(_assertion(condition, "each sample", "lost {lost}, repeated {list(repeated)}"))
    return Check(expected, lines)


def _flattened(line: str) -> str:
    name, _, batches = line.partition(" = ")
    return f"{name} = sorted(sum({batches}, []))"


def _assertion(condition: str, expected: str, got: str) -> str:
    prefix = "f" if "{" in expected + got else ""
    return f'assert {condition}, {prefix}"expected {expected}, got {got}"'
