"""The rules and the standing sets, with no loader."""

import random
import re
from dataclasses import replace
from itertools import combinations, product

import pytest

from loadercheck import Backend, WrongData
from loadercheck.fixtures.scenarios import Scenario, Step, rules, standing, trials
from loadercheck.fixtures.scenarios.history import Epoch
from loadercheck.fixtures.scenarios.player import actions


def history(*ranks, length=None):
    """Each rank is a list of epochs, and each epoch a list of batches."""
    return [[Epoch(batches, ended=True, length=length) for batches in rank] for rank in ranks]


def said(findings):
    return "\n".join(map(str, findings))


@pytest.mark.parametrize(
    ("settings", "ranks", "complaint"),
    [
        ({}, [[[0, 1], [2, 3], [4]]], None),
        ({}, [[[4, 3], [2], [1, 0]]], None),
        ({}, [[[0, 1], [2, 3]]], r"lost 1 \(4\) in epoch 1"),
        ({}, [[[0, 1], [2, 3], [4, 0]]], r"repeated 1 \(0\)"),
        ({}, [[[0, 1, 2], [3, 4]]], "a batch has 3 samples"),
        ({"drop_last": True}, [[[4, 1], [2, 3]]], None),
        ({"drop_last": True}, [[[0, 1]]], "lost 3"),
        ({"drop_last": True}, [[[0, 1], [2, 3], [4]]], "a batch has 1 samples"),
        ({"ranks": 2}, [[[0, 2], [4]], [[1, 3]]], None),
        ({"ranks": 2}, [[[0, 2], [4]], [[1, 3], [0]]], "repeated 1"),
        ({"ranks": 2, "drop_last": True}, [[[0, 2]], [[1, 3]]], None),
        ({"ranks": 2, "drop_last": True}, [[], []], "lost 5"),
    ],
)
def test_each_once(settings, ranks, complaint):
    arguments = Scenario(5, 2, **settings), history(*([batches] for batches in ranks))
    findings = rules.each_once(*arguments)
    assert findings == [] if complaint is None else re.search(complaint, said(findings))


@pytest.mark.parametrize(
    ("settings", "batches", "complaint"),
    [
        ({}, [[0, 1], [2, 3], [4]], ""),
        ({}, [[0, 1], [3, 2], [4]], "sample 3 came in place of 2 in epoch 1"),
        ({}, [[0, 1], [2], [3], [4]], "a batch that is not the last has 1 samples in epoch 1"),
        ({"order": "sampler"}, [[4, 3], [2, 1], [0]], ""),
        ({"drop_last": True}, [[0, 1], [2, 3]], ""),
        ({"drop_last": True}, [[1, 2], [3, 4]], "sample 1 came in place of 0 in epoch 1"),
    ],
)
def test_in_order(settings, batches, complaint):
    assert said(rules.in_order(Scenario(5, 2, **settings), history([batches]))) == complaint


def test_batches_may_be_short_if_the_samples_are_spread_evenly():
    assert rules.in_order(Scenario(6, 4), history([[[0, 1, 2], [3, 4, 5]]])) == []
    uneven = rules.in_order(Scenario(6, 4), history([[[0, 1], [2, 3, 4, 5]]]))
    assert said(uneven) == "a batch that is not the last has 2 samples in epoch 1"


def test_a_shuffle_of_whole_batches_does_not_mix_the_samples():
    def complaint(batches):
        return said(rules.mixed(Scenario(24, 4), history([batches])))

    order = random.Random(0).sample(range(24), 24)
    assert complaint([order[start : start + 4] for start in range(0, 24, 4)]) == ""
    strided = [list(range(start, 24, 6)) for start in (3, 0, 5, 1, 4, 2)]
    assert complaint(strided) == "18 of 18 neighbours in epoch 1 are still 6 apart"
    assert rules.mixed(Scenario(4, 2), history([[[0, 1], [2, 3]]])) is None


def test_a_failure_in_one_epoch_hides_none_in_the_next():
    epochs = [[[0, 1], [2, 0]], [[1]]]
    findings = rules.each_once(Scenario(3, 2, steps=(Step(),) * 2), history(epochs))
    assert [(finding.facts["epoch"], finding.amounts) for finding in findings] == [
        (1, {"repeated": 1}),
        (2, {"lost": 2}),
    ]


def test_equal_steps_are_asked_for_only_where_they_can_be_had():
    scenario = Scenario(5, 2, ranks=2)
    [uneven] = rules.equal_steps(scenario, history([[[0, 2], [4]]], [[[1, 3]]]))
    assert (str(uneven), uneven.amounts) == (
        "the ranks took [2, 1] steps in epoch 1",
        {"spread": 1},
    )
    assert rules.equal_steps(scenario, history([[[0, 2], [4]]], [[[1], [3]]])) == []
    assert rules.equal_steps(Scenario(3, 1, ranks=2), history([[[0], [2]]], [[[1]]])) is None


def test_ranks_that_all_get_every_sample_never_earn_equal_steps():
    padded = history([[[0, 1, 2]]], [[[0, 1, 2]]])
    assert rules.equal_steps(Scenario(3, 3, ranks=2), padded) is None
    undivided = history([[[0, 1], [2]]], [[[0, 1], [2]]])
    assert "each rank got all 3" in said(rules.equal_steps(Scenario(3, 2, ranks=2), undivided))


def test_the_length_is_the_number_of_steps():
    assert rules.equal_steps(Scenario(3, 2), history([[[0, 1], [2]]], length=2)) == []
    assert rules.equal_steps(Scenario(3, 2), history([[[0, 1], [2]]])) is None
    findings = rules.equal_steps(Scenario(3, 2), history([[[0, 1], [2]]], length=1))
    assert said(findings) == "len() is 1, and epoch 1 has 2 batches"


def test_a_resumed_run_has_the_same_samples_and_with_a_seed_the_same_order():
    unseeded, seeded = (
        Scenario(4, 2, "shuffle", seeded, steps=(Step(saves=(1,)),)) for seeded in (False, True)
    )
    whole, other = history([[[3, 1], [0, 2]]]), history([[[1, 0], [2, 3]]])
    assert rules.resumes(seeded, whole, whole) == []
    assert rules.resumes(unseeded, other, whole) == []
    assert "another order in epoch 1: batch 1 is" in said(rules.resumes(seeded, other, whole))
    findings = rules.resumes(unseeded, history([[[3, 1], [0, 3]]]), whole)
    assert said(findings) == "lost 1 (2), repeated 1 (3) in epoch 1"


def test_a_run_that_saves_nothing_is_not_tried_for_resuming():
    assert trials.resumes(None, Scenario(4)) is None


def test_two_short_shuffles_may_agree_by_chance():
    def twice(count):
        epochs = history([[[number] for number in range(count)]] * 2)
        return rules.different_orders(Scenario(count, steps=(Step(),) * 2), epochs, None, "epochs")

    assert twice(rules.ENOUGH_TO_SHUFFLE - 1) is None
    assert "epochs gave one order" in said(twice(rules.ENOUGH_TO_SHUFFLE))


def test_repeated_draws_are_placed_for_each_generator():
    a, b, c = ({"NumPy": (0.1, n), "torch": (0.2, n)} for n in range(3))
    assert rules.fresh_draws([[Epoch(draws=[a]), Epoch(draws=[b])], [Epoch(draws=[c])]]) == []
    for where, ranks in {
        "workers": [[Epoch(draws=[a, a])]],
        "epochs": [[Epoch(draws=[a]), Epoch(draws=[a])]],
        "ranks": [[Epoch(draws=[a])], [Epoch(draws=[a])]],
    }.items():
        assert said(rules.fresh_draws(ranks)).splitlines() == [
            f"draws from {source} repeat across {where}" for source in a
        ]


@pytest.mark.parametrize("persistent", [False, True])
def test_an_abrupt_scenario_never_waits_for_the_prefetch(persistent):
    steps = (Step("break"), Step("error"), Step())
    calm = Scenario(8, order="shuffle", seeded=True, persistent=persistent, steps=steps)
    waits = [action for action in actions(calm) if action[0].startswith("let_")]
    assert len(waits) == 2
    assert actions(replace(calm, abrupt=True)) == [a for a in actions(calm) if a not in waits]


@pytest.mark.parametrize("rule", standing.FACTORS)
def test_a_standing_set_has_every_pair(rule):
    factors = standing.FACTORS[rule]
    played = [
        {**vars(one), "size": (one.length, one.batch_size)}
        for one in standing.pairwise_scenarios(rule, workers=2)
    ]
    for first, second in combinations(factors, 2):
        seen = {(one[first], one[second]) for one in played}
        assert seen >= set(product(factors[first], factors[second]))


def test_a_scenario_reads_as_words_and_pastes_as_code():
    scenario = Scenario(16, 4, "shuffle", ranks=2, steps=(Step(saves=(3,)),))
    assert (
        str(scenario)
        == "16 samples in batches of 4, 2 ranks, shuffle, save after batch 3 of epoch 1"
    )
    assert eval(repr(scenario)) == scenario


def test_a_batch_that_is_none_is_not_the_end_of_the_epoch():
    class YieldsNone(Backend):
        def make_loader(self, dataset, batch_size):
            return [None]

    with pytest.raises(WrongData, match="yielded None as batch 1"):
        trials.play(YieldsNone(0, "fork"), Scenario(2, 4))
