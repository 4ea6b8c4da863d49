"""What the founding reports say does work, on the releases in which the bugs show."""

import pytest


@pytest.mark.parametrize(
    ("spelling", "release", "verdict"),
    [
        ("bar_inside_enumerate", "4.31.1", "pass"),
        ("tenumerate", "4.43.0", "pass"),  # 4.31.1 does not have it.
        ("bar_outside_enumerate", "4.43.0", "leak"),
    ],
)
def test_the_advised_tqdm_spellings_leave_no_workers(command, spelling, release, verdict):
    command.add_reproducer("case", f"growth:{spelling}", 'needs="tqdm", timeout=60, memory="1 GiB"')
    words = ("--reproducers=own", "--backend=pool", "--workers=2", f"--pin=tqdm=={release}")
    cell = command.run("case", *words).cell
    assert (cell["versions"]["tqdm"], cell["verdict"]) == (release, verdict), cell["detail"]


@pytest.mark.parametrize(
    "backend",
    [
        ["--backend=pool"],
        pytest.param(["--backend=gluon", "--pin=mxnet==1.3.0.post0"], marks=pytest.mark.frameworks),
    ],
)
def test_shuffled_image_records_are_right_with_no_workers(command, backend):
    options = 'needs="pillow", timeout=30, memory="150 MiB"'
    command.add_reproducer("case", "growth:shuffled_images", options)
    outcome = command.run("case", "--reproducers=own", "--workers=0", *backend)
    assert outcome.cell["verdict"] == "pass", outcome.output
