import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadercheck.fixtures.growth import is_flat, steady_growth

ROOMY = 'timeout=90, memory="300 MiB"'
quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
NOISE = st.lists(st.integers(0, 99), min_size=36, max_size=36)


@quick
@given(st.integers(100, 10**6), st.lists(st.integers(0, 20), min_size=24, max_size=24))
def test_a_slope_is_found_under_noise(rate, noise):
    values = [rate * number + jitter for number, jitter in enumerate(noise)]
    assert steady_growth(values, least=50) == pytest.approx(rate, abs=2)


@quick
@given(st.integers(1, 10**6), st.integers(0, 16))
def test_growth_that_levels_off_is_none(rate, full_at):
    assert steady_growth([rate * min(number, full_at) for number in range(24)], least=1) == 0


@quick
@given(st.integers(1, 10**9), st.integers(0, 23))
def test_one_step_is_none(size, at):
    assert steady_growth([size * (number >= at) for number in range(24)], least=1) == 0


def measured(values, least):
    """The verdict of a measurement that stops as soon as it may."""
    ends = (end for end in range(6, len(values)) if is_flat(values[:end], least))
    return steady_growth(values[: next(ends, len(values))], least)


@quick
@given(st.integers(1, 4), st.integers(0, 3), st.sampled_from([16, 24, 36]), NOISE)
def test_a_leak_that_comes_in_steps_is_found_under_noise(period, phase, rounds, noise):
    values = [1000 * ((number + phase) // period) + noise[number] for number in range(rounds)]
    assert measured(values, least=50) == pytest.approx(1000 / period, rel=0.3)


@pytest.mark.parametrize("period", [1, 2, 3, 4])
@pytest.mark.parametrize("phase", range(4))
@pytest.mark.parametrize("rounds", [13, 16, 24, 36])
def test_one_descriptor_in_four_rounds_is_enough(period, phase, rounds):
    assert measured([(number + phase) // period for number in range(rounds)], least=0.25)


@quick
@given(st.lists(st.integers(0, 10**6), min_size=36, max_size=36), st.integers(1, 4))
def test_noise_above_a_level_floor_is_no_leak(noise, period):
    values = [jitter * bool(number % period) for number, jitter in enumerate(noise)]
    assert measured(values, least=50) == 0


@quick
@given(st.integers(1, 4), st.integers(0, 16), NOISE)
def test_a_cache_that_fills_in_steps_is_no_leak(period, full_at, noise):
    values = [1000 * (min(number, full_at) // period) + noise[number] for number in range(24)]
    assert measured(values, least=50) == 0


@pytest.mark.parametrize(
    ("case", "finding"),
    [
        ("native", "native memory in the parent grew"),
        ("objects", "Python objects in the parent grew"),
        ("descriptors", "descriptors in the parent grew by 1 a round"),
        ("descriptors_in_steps", "descriptors in the parent grew by 0.25 a round"),
        ("threads", "threads in the parent grew by 1 a round"),
        ("shared", "shared memory in the parent grew"),
        ("descriptors_in_workers", "descriptors in worker"),
    ],
)
def test_a_leak_is_named(command, case, finding):
    cell = command.run_case(f"growth:{case}", "--workers=1", options=ROOMY).cell
    assert cell["verdict"] == "leak"
    assert finding in cell["detail"]
    assert all(series["values"][-1] > series["values"][0] for series in cell["series"])
    assert cell["series"]


@pytest.mark.parametrize(
    "case", ["cache_in_the_parent", "cache_in_workers", "prefetch", "swinging_descriptors"]
)
def test_what_levels_off_is_no_leak(command, case):
    outcome = command.run_case(f"growth:{case}", "--workers=2", options=ROOMY)
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_what_is_given_back_within_the_polling_interval_is_no_leak(command):
    command.add_reproducer("case", "growth:given_back_late", ROOMY)
    words = ("--reproducers=own", "--backend=loaders_of_users:Threaded", "--workers=0")
    outcome = command.run("case", *words)
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_what_is_given_back_late_hides_no_leak(command):
    command.add_reproducer("case", "growth:small_leak_under_a_swing", ROOMY)
    words = ("--reproducers=own", "--backend=loaders_of_users:Threaded", "--workers=0")
    assert "descriptors in the parent grew by 1 a round" in command.run("case", *words).output
