"""A known failure explains its own bug and nothing more."""

import re
import tomllib
import traceback
from dataclasses import replace
from functools import cache
from itertools import islice, product

import pytest

from loadercheck import Leak, WrongData
from loadercheck.fixtures.checks import assert_numbers, uneven_steps, wrong_count
from loadercheck.fixtures.scenarios import END, Scenario, Step, rules
from loadercheck.fixtures.scenarios.history import Epoch
from loadercheck.fixtures.scenarios.session import Outcome
from loadercheck.fixtures.scenarios.standing import pairwise_scenarios
from loadercheck.plan import backends, catalogue, expectations, matrix
from loadercheck.plan.options import Request
from loadercheck.report import known_failures
from loadercheck.run import execute, findings, scenarios
from loadercheck.run.judge import judge
from loadercheck.supervisor.record import Record
from loadercheck.usage import UsageError

REPRODUCERS = catalogue.find()
BUILT_IN = {
    (known.place, known.reproducer): known
    for name in backends.names()
    for known in backends.load(name, REPRODUCERS).known
}
# Losing every sample is the bug itself. Each is a cause, or else a report.
LOSES_ALL = {
    ("drops_between_ranks", "more_ranks_than_samples"),  # There is one sample.
    ("worker_drops_last_batch", "stream_drop_last_per_worker"),  # No worker has a whole batch.
    ("worker_drops_own_batch", "stream_drop_last_per_worker"),
    ("sampler_keeps_count", "scenario_resumes"),  # An epoch is empty.
    ("https://github.com/meta-pytorch/data/issues/1437", "resume_at_epoch_end"),  # So is this one.
    ("https://github.com/huggingface/datasets/issues/7447", "persistent_workers_keep_offset"),
    ("broken_pool_skipped", "cancelled_after_worker_died"),  # Nothing follows the first batch.
    ("broken_pool_skipped", "killed_worker"),  # The earlier batches need not have been done.
    ("redistribute_stays_exhausted", "scenario_resumes"),  # An epoch is empty.
    ("stream_is_one_epoch", "scenario_resumes"),  # The restart skips past the end of the stream.
}
# And so is a rank that gets nothing.
EMPTIES_A_RANK = (
    "https://github.com/huggingface/datasets/pull/8081",
    "scenario_equal_steps",
    "one rank empty",
)
# How many samples the reproducers that are listed ask for. The others ask for 64 or more.
WANTED = {
    "more_ranks_than_samples": 1,
    "resume_after_worker_finished": 16,
    "resume_at_epoch_end": 32,
    "resume_reshuffles": 4096,
    "shard_remainder_dropped": 50,
    "shards_padded": 50,
    "stream_drop_last_per_worker": 16,
    "stream_tail_gives_empty_batch": 17,
}
OTHER_ERROR = """\
OSError: no space left

Traceback (most recent call last):
  File "/site-packages/library/elsewhere.py", line 1, in write
OSError: no space left
"""
OTHER_STALL = """\
deadlock: every process was idle for 3 s, before the reproducer had finished

rank 1 left before step 1, where rank 0 waits

Process 7 (the parent), S (sleeping)
Current thread 0x00007f (most recent call first):
  File "/lib/python3.11/threading.py", line 327 in wait
  File "/site-packages/library/elsewhere.py", line 1 in flush
  File "/loadercheck/fixtures/checks.py", line 30 in samples_of
"""


@cache
def all_lost(count):
    with pytest.raises(WrongData) as raised:
        assert_numbers([], range(count))
    return raised.value


def worse_failures(known, workers, count, batch_size):
    """Failures of the entry's verdict that its cause cannot account for, by name."""
    batches = max(count // batch_size, 1)
    made = {
        "all lost": all_lost(count),
        "all lost with no error": wrong_count("no error", 0, count, kind="error_swallowed"),
        "each sample many times": wrong_count("many times", (workers + 3) * count, count),
        "one rank empty": uneven_steps([batches, 0]),
        "no batches": WrongData(
            "none", kind="batch_count", amounts={"missing": batches}, wanted=count
        ),
        "an empty first epoch": WrongData("dry", kind="runs_dry", amounts={"lost_in_first": 32}),
        "no records": WrongData("none", kind="records", amounts={"missing": 2}),
        "another complaint": WrongData("the batches are upside down"),
        "a gigabyte a round": Leak("grew", kind="growth", amounts={"native_bytes": 1e9}, batches=1),
        "100 workers a round": Leak("grew", kind="growth", amounts={"processes": 100}, batches=1),
        "10 descriptors a batch": Leak(
            "kept", kind="kept", amounts={"descriptors": 2000}, batches=200
        ),
    }
    # In the entry's own circumstances, or it would be rejected for those and not for its size.
    facts = {name: _meeting(wanted) for name, wanted in known.finding if name != "kind"}
    for name, finding in made.items():
        if finding.verdict == known.verdict and finding.kind:
            yield name, {**finding.data(), "facts": facts | finding.facts}
        elif finding.verdict == known.verdict:
            yield name, findings.of_failure(finding.verdict, str(finding))[0]
    text = OTHER_STALL if known.verdict == "hang" else OTHER_ERROR
    [other] = findings.of_failure(known.verdict, text)
    yield "another failure", other
    if known.verdict == "error":
        yield "another exception", {**other, "kind": dict(known.finding)["kind"]}


def _meeting(wanted):
    if isinstance(wanted, tuple):
        return wanted[0]
    return int(wanted[2:]) if re.fullmatch(r">=\d+", str(wanted)) else wanted


@cache
def planned_scenarios(rule):
    return pairwise_scenarios(rule, workers=2)


def roomy_scenarios(known, workers):
    """With so many samples that no cause which is about an epoch's end can take them all."""
    rule = known.reproducer.removeprefix("scenario_")
    steps = [(Step(), Step(saves=(0, 2, END)), Step("break", 3, saves=(1,)), Step("error"))]
    variants = (_meeting(dict(known.when).get("variants", "none")),)
    for planned in planned_scenarios(rule):
        for length, these in product((planned.length + 600, 601), [planned.steps, *steps]):
            scenario = replace(planned, length=length, steps=these, variants=variants)
            if known.applies_to(scenario, workers):
                yield scenario


def cases(known, workers):
    """The numbers that a bound can use, how many samples are wanted, and the batch size."""
    if known.reproducer.startswith("scenario_"):
        # Where `when` is about tiny datasets, a large one must still be rejected.
        for scenario in list(islice(roomy_scenarios(known, workers), 4)) or [Scenario(600, 4)]:
            numbers = expectations.numbers_of(workers, scenario)
            yield numbers, len(scenario.indices), scenario.batch_size
    else:  # Eight workers can prefetch, and so lose, the whole of a small dataset.
        count = WANTED.get(known.reproducer, 64) if workers <= 2 else 8192
        yield expectations.numbers_of(workers), count, 4


def test_every_built_in_entry_faces_worse_failures_and_explains_none():
    swallowed = set()
    for known, workers in product(BUILT_IN.values(), (0, 1, 2, 4, 8)):
        if known.covers("", workers, (*known.start_methods, "fork")[0]):
            swallowed |= {
                (known.cause or known.url or known.place, known.reproducer, name)
                for numbers, count, batch_size in cases(known, workers)
                for name, finding in worse_failures(known, workers, count, batch_size)
                if not known.objection(finding, "", numbers)
            }
    allowed = {(*place, name) for place in LOSES_ALL for name in ("all lost", "no batches")}
    assert swallowed - allowed == {EMPTIES_A_RANK}
    assert {found[:2] for found in swallowed & allowed} == LOSES_ALL


def test_built_in_entries_bound_a_finding_and_state_each_cause_once():
    assert [known.place for known in BUILT_IN.values() if known.signature] == []
    assert [known.place for known in BUILT_IN.values() if not (known.url or known.note)] == []
    stated = {}
    for known in BUILT_IN.values():
        if not known.cause:
            stated.setdefault((known.url, known.note), set()).add(known.place)
    assert [places for places in stated.values() if len(places) > 1] == []


def test_every_cause_is_used():
    used = {known.cause for known in BUILT_IN.values()}
    for path in backends.FOLDER.rglob("*.toml"):
        assert set(tomllib.loads(path.read_text()).get("cause", ())) <= used, path


def judged(backend, rule, histories, workers=2, known=None):
    """The cell's result, had its scenarios gone as these histories say."""
    request = Request(
        names=(f"scenario_{rule}",),
        backends=(backend,),
        workers=(workers,),
        expectations=(known,) if known else (),
    )
    [cell] = matrix.plan(request)
    outcomes = []
    for scenario, ranks in histories.items():
        found = getattr(rules, rule)(scenario, [[Epoch(batches)] for batches in ranks])
        outcome = Outcome(scenario, "pass")
        if found:
            data = tuple(finding.data() for finding in found)
            outcome = Outcome(scenario, "wrong-data", str(found[0]), data)
        outcomes.append(outcome)
    failed = [outcome.as_result() for outcome in outcomes if outcome.findings]
    record = Record("ended", ready=True, exit_status=0, peak_bytes=1)
    record.result = list([*failed, ("pass", "")][0])
    record.scenarios = [outcome.to_json() for outcome in outcomes]
    cell, record = scenarios.narrowed(cell, record)
    return execute.result_of(cell, judge(record), record)


def batches(start, stop, size=4):
    return [list(range(first, min(first + size, stop))) for first in range(start, stop, size)]


def test_datasets_may_drop_each_workers_last_batch_and_not_the_epoch():
    scenario = Scenario(30, 4, drop_last=True)
    assert judged("datasets", "each_once", {scenario: [batches(0, 24)]})["as_expected"]
    assert not judged("datasets", "each_once", {scenario: [[]]})["as_expected"]


def test_ranks_may_differ_by_a_step_and_none_may_be_empty():
    scenario = Scenario(25, 4, ranks=2)
    known = judged("datasets", "equal_steps", {scenario: [batches(0, 13), batches(13, 25)]}, 0)
    assert known["as_expected"]
    assert known["failed_scenarios"][0]["findings"][0]["cause"] == "uneven_nodes"
    assert not judged("datasets", "equal_steps", {scenario: [batches(0, 25), []]}, 0)["as_expected"]


PADDED = {Scenario(7, 4, ranks=2): [[[0, 2, 4, 6]], [[1, 3, 5, 0]]]}
ENTRY = """\
[[known]]
reproducer = "scenario_each_once"
when = {{ ranks = ">=2" }}
verdict = "wrong-data"
{}
"""
REPEATS = 'finding = { kind = "samples" }\nat_most = { repeated = "ranks - 1" }'


@pytest.mark.parametrize("gone", ['signature = "^lost"', REPEATS.replace("repeated", "lost")])
def test_entries_that_share_a_when_do_not_keep_one_another_alive(tmp_path, gone):
    path = tmp_path / "known.toml"
    path.write_text(ENTRY.format(REPEATS))
    assert judged("mine:Loader", "each_once", PADDED, known=path)["as_expected"]
    path.write_text(ENTRY.format(REPEATS) + ENTRY.format(gone))
    result = judged("mine:Loader", "each_once", PADDED, known=path)
    assert (result["as_expected"], result["stale"]) == (False, [f"{path}, line 7"])


def test_a_draft_covers_its_failure_and_no_worse_one(tmp_path):
    path, scenario = tmp_path / "known.toml", Scenario(30, 4, drop_last=True)
    first = judged("mine:Loader", "each_once", {scenario: [batches(0, 24)]})
    path.write_text(known_failures.render({"cells": [first]}))
    for ranks, green in [([batches(0, 24)], True), ([batches(0, 20)], False), ([[]], False)]:
        result = judged("mine:Loader", "each_once", {scenario: ranks}, known=path)
        assert result["as_expected"] == green


def test_a_stall_is_known_by_the_first_process_that_has_a_stack():
    finished = "Process 6 (child of 5), Z (zombie)\nNo Python stack: \n\nProcess 7"
    [finding] = findings.of_failure("hang", OTHER_STALL.replace("Process 7", finished))
    assert finding["facts"]["frame"] == "elsewhere.py:flush"


def test_an_error_is_known_by_itself_and_not_by_what_was_printed():
    [finding] = findings.of_failure("error", f"{OTHER_ERROR}\n\nOutput:\nValueError: Pool closed")
    assert finding["facts"] == {
        "error": "OSError",
        "message": "no space left",
        "frame": "elsewhere.py:write",
        "frames": ["elsewhere.py:write"],
    }


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("ranks - 1", "ranks -", "line 6: repeated: 'ranks -' is not arithmetic"),
        ("ranks - 1", "9 ** 9", "line 6: repeated: a bound is made of numbers, names"),
        ("ranks - 1", "exit()", "line 6: repeated: a bound is made of numbers, names"),
        ('kind = "samples"', 'error = "KeyError"', "line 5: a finding needs its kind"),
        ('"samples"', '"other", message = ".*"', "line 5: the pattern matches anything"),
        ('finding = { kind = "samples" }', 'signature = "x"', "line 6: at_most bounds a finding"),
        ('">=2"', '">=rnks"', "line 3: ranks must be 2, "),
        ("verdict", 'cause = "pads"\nverdict', "line 4: unknown cause 'pads'"),
    ],
)
def test_a_mistake_in_an_entry_is_named_with_its_line(tmp_path, right, wrong, message):
    (tmp_path / "known.toml").write_text(ENTRY.format(REPEATS).replace(right, wrong))
    with pytest.raises(UsageError, match=re.escape(message)):
        expectations.read_file(tmp_path / "known.toml", REPRODUCERS)


def test_an_exception_group_is_known_by_its_member():
    try:
        try:
            {}["key"]
        except KeyError as error:
            raise ExceptionGroup("stages failed", [error]) from None
    except ExceptionGroup:
        [finding] = findings.of_failure("error", f"stages failed\n\n{traceback.format_exc()}")
    assert (finding["kind"], finding["facts"]["error"]) == ("exception", "KeyError")
