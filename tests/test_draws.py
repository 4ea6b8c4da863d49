import pytest


@pytest.mark.parametrize(
    ("loader", "verdict"),
    [("LastingWithOneSeed", "pass"), ("RepeatsOnlyTheFirstEpoch", "wrong-data")],
)
def test_a_repeated_epoch_is_told_from_a_shared_seed(command, loader, verdict):
    backend = f"--backend=seeded_workers:{loader}"
    outcome = command.run("draws_repeat_each_epoch", backend, "--workers=2")
    assert outcome.cell["verdict"] == verdict, outcome.output
