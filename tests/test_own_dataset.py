import pytest

POOL = "--backend=loadercheck.loaders.backends.pool:SeededPoolLoader"


def judged(command, dataset, *words):
    return command.run(f"--dataset=datasets_of_users:{dataset}", POOL, "--workers=2", *words)


@pytest.mark.parametrize("dataset", ["Augmented", "RarelyFlipped", "ImageFolder", "LazyZip"])
def test_a_healthy_dataset_passes(command, dataset):
    outcome = judged(command, dataset)
    assert outcome.status == 0, outcome.output
    assert list(outcome.verdicts.values()).count("pass") == 7


@pytest.mark.parametrize(
    ("dataset", "check", "verdict", "evidence"),
    [
        ("HoldsGenerator", "draws_differ", "wrong-data", "repeat across workers and epochs"),
        ("DependsOnProcess", "same_with_workers", "wrong-data", "0-199; in sample[1]"),
        ("Zip", "shares_no_offset", "wrong-data", "samples.zip"),
        ("Hoards", "memory_level", "leak", "native memory in a worker grew"),
        ("long_list", "not_copied_on_read", "leak", "list_copied_on_read"),
        ("Broken", "finishes", "error", "sample 199 raised StopIteration"),
        ("Caches", "memory_level", "pass", ""),
        ("HugeAndSlow", "finishes", "pass", "of 1,000,000,000,000 samples"),
        ("Hdf5", "same_with_workers", "pass", "Compared"),
        ("Sqlite", "shares_no_offset", "pass", "Advice: workers inherit the open"),
        ("Locks", "survives_spawn", "pass", "Advice: the dataset does not survive spawn"),
    ],
)
def test_finding(command, dataset, check, verdict, evidence):
    outcome = judged(command, dataset, f"dataset_{check}")
    assert outcome.cell["verdict"] == verdict, outcome.output
    assert evidence in outcome.output
    assert ("Remedy:" in outcome.output) == (verdict != "pass")


def test_advice_becomes_a_failure_under_the_method_that_needs_it(command):
    outcome = judged(command, "Locks", "dataset_survives_spawn", "--start-method=spawn")
    assert (outcome.status, outcome.cell["verdict"]) == (1, "error")


def test_a_stream_that_the_loader_divides_passes(command):
    words = ("--dataset=datasets_of_users:Stream", "--backend=reference", "--workers=2")
    assert command.run("dataset_stream_divided", *words).cell["verdict"] == "pass"


@pytest.mark.parametrize(
    ("dataset", "message"),
    [("nothing", "it returned NoneType"), ("not_callable", "not callable"), ("Zpi", "has no")],
)
def test_a_bad_dataset_gets_one_message(command, dataset, message):
    outcome = judged(command, dataset)
    assert outcome.status == 2
    assert outcome.output.count(message) == 1
