from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadercheck import WrongData
from loadercheck.fixtures.checks import assert_each_once, assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.plan import matrix
from loadercheck.plan.options import Request
from loadercheck.run import bisection, execute
from loadercheck.run.judge import Judgement, compare, judge
from loadercheck.supervisor.output import KEPT_BYTES, Output
from loadercheck.supervisor.record import Record

quick = settings(derandomize=True, deadline=None, database=None)


def planned(name, backend, **options):
    return matrix.plan(Request(names=(name,), backends=(backend,), **options))


def raised(line):
    return f'{line}\n\nTraceback (most recent call last):\n  File "pool.py", line 1, in map\n{line}'


@pytest.mark.parametrize(
    ("release", "verdict", "diagnosis", "as_expected"),
    [
        ("1.4.1", "error", raised("ValueError: Pool not running"), True),
        ("1.4.0.post0", "error", raised("ValueError: Pool not running"), True),
        ("1.4.1", "error", raised("KeyError: 3"), False),
        ("1.4.1", "hang", "Pool not running", False),
        ("1.4.1", "setup-error", "Pool not running", False),
        ("1.4.1", "unsupported", "", False),
        ("1.4.1", "pass", "", False),
        ("1.5.0", "pass", "", True),
        ("1.5.0", "error", raised("ValueError: Pool not running"), False),
    ],
)
def test_a_known_failure_covers_one_symptom(release, verdict, diagnosis, as_expected):
    [cell] = planned("early_pool_termination", "gluon")
    comparison = compare(cell, Judgement(verdict, diagnosis), {"mxnet": release})
    assert (not comparison.surprise) == as_expected


def test_a_proof_is_not_met_by_an_expected_pass():
    [cell] = planned("early_pool_termination", "gluon")
    assert compare(replace(cell, proves="fails"), Judgement("pass", ""), {"mxnet": "1.5"}).surprise


@pytest.mark.parametrize("ending", ["ended", "idle", "timeout", "over-budget", "lost"])
def test_whatever_happens_before_the_child_is_ready_is_a_setup_error(ending):
    assert judge(Record(ending=ending, exit_status=-11)).verdict == "setup-error"


def test_another_system_is_told_so_and_gets_no_pass(monkeypatch):
    [cell] = planned("early_pool_termination", "reference")
    monkeypatch.setattr("sys.platform", "darwin")
    result = execute.execute(cell, execute.prepare(cell))
    assert (result["verdict"], result["as_expected"]) == ("unsupported", False)
    assert "needs Linux" in result["detail"]


def test_the_plan():
    def places(*arguments, **options):
        return [(cell.workers, cell.start_method) for cell in planned(*arguments, **options)]

    every = {"workers": (0, 4), "start_methods": ("all",)}
    assert places("short_last_batch", "pool") == [(0, "fork"), (2, "fork")]
    assert places("readonly_graph_leak", "reference", **every) == [(0, "fork")]
    assert places("list_copied_on_read", "pool", **every) == [(4, "fork")]
    assert places("killed_worker", "pool", **every) == [
        (4, m) for m in ("fork", "spawn", "forkserver")
    ]
    [cell] = planned("killed_worker", "gluon", start_methods=("spawn",))
    assert cell.precomputed_verdict[0] == "unsupported"


def test_wrong_data_names_the_samples():
    with pytest.raises(WrongData, match="lost 2: 1-2; duplicated 1: 3; unexpected 1: 9"):
        assert_numbers([0, 3, 3, 9], range(4))
    with pytest.raises(WrongData, match="reordered 2: 1-2"):
        assert_numbers([0, 2, 1], range(3), ordered=True)
    dataset = Numbered(2)
    with pytest.raises(WrongData, match="corrupt 1, at places 1"):
        assert_each_once([[dataset[0], dataset[1] * 2]], dataset)
    with pytest.raises(ValueError, match="no samples"):
        assert_each_once([], Numbered(0))


@quick
@given(st.integers(0, 3 * KEPT_BYTES), st.integers(1, 9000))
def test_a_printed_error_is_seen_wherever_the_reads_fall(before, read_size):
    stream = b"." * before + b"Exception in thread T:\nKeyError" + b"." * 3 * KEPT_BYTES
    output = Output()
    for start in range(0, len(stream), read_size):
        output.add(stream[start : start + read_size])
    assert output.error.startswith(b"Exception in thread T:\nKeyError")
    assert len(output.text()) < 2 * KEPT_BYTES + 50


@quick
@given(st.lists(st.booleans(), max_size=40), st.data())
def test_bisection_closes_in_on_the_change(runs, data):
    runs = [True, *runs, True]
    fix = data.draw(st.integers(1, len(runs) - 1))
    found = bisection.search(range(len(runs)), lambda n: n < fix if runs[n] else None)
    assert found.bad == max(n for n in range(fix) if runs[n])
    assert found.good == min(n for n in range(fix, len(runs)) if runs[n])
