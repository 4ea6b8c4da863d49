"""A verdict does not turn on the size of an idle worker."""

import pytest


@pytest.mark.parametrize(
    ("reproducer", "loader", "verdict"),
    [
        ("concurrent_iterators", "Tidy", "pass"),
        ("concurrent_iterators", "SecondSetIsLarger", "over-budget"),
        ("short_last_batch", "SlowToEnd", "pass"),
        ("early_break_leaves_workers", "Clinging", "leak"),
        ("early_break_leaves_workers", "ClingingAndLarger", "leak"),
        ("early_break_leaves_workers", "ClingingAndMuchLarger", "over-budget"),
    ],
)
def test_extra_workers_get_their_share_of_the_baseline(command, reproducer, loader, verdict):
    outcome = command.run(reproducer, f"--backend=heavy_workers:{loader}", "--workers=1")
    assert outcome.cell["verdict"] == verdict, outcome.output


def test_the_cap_stays_where_no_worker_is_left(command):
    words = ("early_break_leaves_workers", "short_last_batch", "--backend=heavy_workers:Tidy")
    cells = command.run(*words, "--workers=1", "-n0").cells
    assert len(cells) == 2
    assert len({cell["limit_bytes"] - cell["budget_bytes"] for cell in cells}) == 1


def test_the_baseline_waits_for_workers_that_are_still_starting(command):
    cell = command.run("one_item_batch", "--backend=heavy_workers:SlowToStart", "--workers=2").cell
    assert cell["limit_bytes"] - cell["budget_bytes"] > 2 * 220 * 2**20


def test_the_baseline_has_what_a_collection_copies_into_a_forked_worker(command):
    cell = command.run("one_item_batch", "--backend=heavy_workers:many_objects", "--workers=1").cell
    assert cell["limit_bytes"] - cell["budget_bytes"] > 180 * 2**20
