from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadercheck.loaders.reference import Mix

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def test_sources_take_turns_until_each_has_run_out():
    assert "".join(Mix(["abcd", "", "XY"])) == "aXbYcd"
    assert "".join(Mix(["abcde", "", "XY"], repeat=True)) == "aXbYcXdYeX"


@quick
@given(st.lists(st.integers(0, 9), min_size=1, max_size=4), st.booleans(), st.integers(0, 99))
def test_each_source_arrives_whole_and_in_order(lengths, repeat, seed):
    sources = [[(n, index) for index in range(length)] for n, length in enumerate(lengths)]
    mixed = list(Mix(sources, range(1, len(sources) + 1), repeat=repeat, seed=seed))
    for number, source in enumerate(sources):
        own = [sample for sample in mixed if sample[0] == number]
        assert own[: len(source)] == source
        assert repeat or own == source


def test_weights_decide_the_shares_and_the_seed_the_order():
    def mixed(seed):
        return list(Mix(["a" * 3000, "b"], [3, 1], repeat=True, seed=seed))

    assert Counter(mixed(0))["b"] == pytest.approx(1000, rel=0.1)
    assert mixed(0) == mixed(0) != mixed(1)


@pytest.mark.parametrize(
    ("sources", "weights", "message"),
    [([], None, "at least one"), (["a"], [1, 2], "2 weights for 1"), (["a"], [0], "above 0")],
)
def test_bad_arguments_are_named(sources, weights, message):
    with pytest.raises(ValueError, match=message):
        Mix(sources, weights)
