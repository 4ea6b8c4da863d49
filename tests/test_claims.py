"""What the backends' files claim is consistent with what they cite."""

import re

import pytest

from loadercheck.plan import backends, catalogue, matrix
from loadercheck.plan.options import Request

ENTRIES = catalogue.find()
BACKENDS = {name: backends.load(name, ENTRIES) for name in backends.names()}
# What every hang's diagnosis has.
ANY_HANG = """\
{}, {}

Process 7 (the parent), S (sleeping)
Current thread 0x00007f (most recent call first):
  File "/lib/python3.11/threading.py", line 327 in wait
  File "/loadercheck/fixtures/checks.py", line 30 in samples_of
  File "/loadercheck/child/__main__.py", line 33 in run
"""
STALLS = ("deadlock: every process was idle for 3 s", "timeout: still unfinished after 20 s")
PHASES = ("at interpreter exit", "before the reproducer had finished")


def test_a_twins_hang_is_known_by_a_frame_or_a_message():
    failures = [entry.twin for entry in ENTRIES.values() if entry.in_corpus]
    hangs = [ANY_HANG.format(stall, phase) for stall in STALLS for phase in PHASES]
    signatures = {one.signature for one in failures if one.verdict == "hang"}
    assert signatures
    assert [one for one in signatures if any(re.search(one, hang) for hang in hangs)] == []


@pytest.mark.parametrize(
    "cell",
    [cell for cell in matrix.plan(Request(prove=True)) if cell.proves == "fails"],
    ids=lambda cell: cell.id,
)
def test_a_proof_is_of_a_linked_report(cell):
    known = cell.proved
    assert known.upstream != "documented"
    assert known.url in (cell.entry.reproducer.reports or [""])


def test_a_backend_inherits_what_it_does_not_leave_out_and_its_own_entries_come_first():
    def entries(backend, reproducer):
        return [one for one in BACKENDS[backend].known if one.reproducer == reproducer]

    assert set(BACKENDS["torch"].known) <= set(BACKENDS["stateful"].known)
    assert entries("torch", "shards_padded")
    assert not entries("datasets", "shards_padded")
    verdicts = [one.verdict for one in entries("datasets", "unpicklable_exception")]
    assert verdicts == ["wrong-data", "hang"]
