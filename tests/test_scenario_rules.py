"""The rules and the standing sets, with no loader."""

from itertools import combinations, product

import pytest

from loadercheck import WrongData
from loadercheck.fixtures.scenarios import Scenario, Step, rules, standing, trials
from loadercheck.fixtures.scenarios.history import Epoch


def history(*ranks, length=None):
    """Each rank is a list of epochs, and each epoch a list of batches."""
    return [[Epoch(batches, ended=True, length=length) for batches in rank] for rank in ranks]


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
    if complaint is None:
        assert rules.each_once(*arguments)
    else:
        with pytest.raises(WrongData, match=complaint):
            rules.each_once(*arguments)


def test_equal_steps_are_asked_for_only_where_they_can_be_had():
    with pytest.raises(WrongData, match=r"took \[2, 1\] steps"):
        rules.equal_steps(Scenario(5, 2, ranks=2), history([[[0, 2], [4]]], [[[1, 3]]]))
    assert rules.equal_steps(Scenario(5, 2, ranks=2), history([[[0, 2], [4]]], [[[1], [3]]]))
    assert not rules.equal_steps(Scenario(3, 1, ranks=2), history([[[0], [2]]], [[[1]]]))


def test_ranks_that_all_get_every_sample_never_earn_equal_steps():
    assert not rules.equal_steps(Scenario(3, 3, ranks=2), history([[[0, 1, 2]]], [[[0, 1, 2]]]))
    with pytest.raises(WrongData, match="each rank got all 3"):
        rules.equal_steps(Scenario(3, 2, ranks=2), history([[[0, 1], [2]]], [[[0, 1], [2]]]))


def test_the_length_is_the_number_of_steps():
    assert rules.equal_steps(Scenario(3, 2), history([[[0, 1], [2]]], length=2))
    assert not rules.equal_steps(Scenario(3, 2), history([[[0, 1], [2]]]))
    with pytest.raises(WrongData, match=r"len\(\) is 1, and epoch 1 has 2"):
        rules.equal_steps(Scenario(3, 2), history([[[0, 1], [2]]], length=1))


def test_a_resumed_run_has_the_same_samples_and_with_a_seed_the_same_order():
    unseeded, seeded = (
        Scenario(4, 2, "shuffle", seeded, steps=(Step(saves=(1,)),)) for seeded in (False, True)
    )
    whole, other = history([[[3, 1], [0, 2]]]), history([[[1, 0], [2, 3]]])
    assert rules.resumes(seeded, whole, whole)
    assert rules.resumes(unseeded, other, whole)
    with pytest.raises(WrongData, match="another order in epoch 1: batch 1 is"):
        rules.resumes(seeded, other, whole)
    with pytest.raises(WrongData, match=r"lost 1 \(2\), repeated 1 \(3\)"):
        rules.resumes(unseeded, history([[[3, 1], [0, 3]]]), whole)


def test_a_run_that_saves_nothing_is_not_tried_for_resuming():
    assert not trials.resumes(None, Scenario(4))


def test_two_short_shuffles_may_agree_by_chance():
    def twice(count):
        epochs = history([[[number] for number in range(count)]] * 2)
        return rules.different_orders(Scenario(count, steps=(Step(),) * 2), epochs, None, "epochs")

    assert not twice(rules.ENOUGH_TO_SHUFFLE - 1)
    with pytest.raises(WrongData, match="epochs gave one order"):
        twice(rules.ENOUGH_TO_SHUFFLE)


def test_repeated_draws_are_placed():
    a, b, c = ((0.1, n, 0.2, n) for n in range(3))
    assert rules.fresh_draws([[Epoch(draws=[a]), Epoch(draws=[b])], [Epoch(draws=[c])]])
    for where, ranks in {
        "workers": [[Epoch(draws=[a, a])]],
        "epochs": [[Epoch(draws=[a]), Epoch(draws=[a])]],
        "ranks": [[Epoch(draws=[a])], [Epoch(draws=[a])]],
    }.items():
        with pytest.raises(WrongData, match=f"repeat across {where}$"):
            rules.fresh_draws(ranks)


@pytest.mark.parametrize("rule", standing.FACTORS)
def test_a_standing_set_has_every_pair(rule):
    factors = standing.FACTORS[rule]
    played = [
        {**vars(one), "size": (one.length, one.batch_size)}
        for one in standing.standing_set(rule, workers=2)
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
