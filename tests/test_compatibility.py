"""Programs written against a release keep working, and what it stored still opens."""

import inspect
import json
import pkgutil
import shutil
from pathlib import Path

import pytest

from loadercheck.cli import main
from loadercheck.loaders.reference import Loader

RELEASED = Path(__file__).parent / "released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())
COMMANDS = json.loads((RELEASED / "1b3ca64" / "commands.json").read_text())


@pytest.fixture
def user(command):
    shutil.copytree(RELEASED, command.folder, dirs_exist_ok=True)
    (command.folder / "results.json").rename(command.folder / "old.json")
    return command


@pytest.mark.parametrize(("name", "parameters"), INTERFACE["callables"].items())
def test_every_call_still_binds(name, parameters):
    """In `parameters`, a leading * is keyword-only and a trailing = has a default."""
    found = pkgutil.resolve_name(name)
    assert callable(found)
    if words := parameters.split():
        signature = inspect.signature(found)
        signature.bind(**{word.strip("*="): None for word in words})
        signature.bind(**{word.strip("*"): None for word in words if not word.endswith("=")})
        positional = [word.strip("=") for word in words if not word.startswith("*")]
        assert list(signature.parameters)[: len(positional)] == positional


@pytest.mark.parametrize(("name", "options"), [*INTERFACE["commands"].items(), *COMMANDS.items()])
def test_every_option_is_still_there(name, options, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    assert set(options.split()) <= set(capsys.readouterr().out.replace(",", " ").split())


def test_private_reproducers_and_their_twins(user):
    names = ("loses_last_shard", "wrong_length", "every_fixture")
    outcome = user.run(*names, "--reproducers=checks", "--backend=reference,faulty", "--workers=2")
    assert outcome.status == 0, outcome.output
    verdicts = sorted(cell["verdict"] for cell in outcome.cells)
    assert verdicts == ["error", "error", "pass", "pass", "pass", "wrong-data"]


@pytest.mark.parametrize("adapter", ["Adapter", "ShortAdapter"])
def test_an_adapter(user, adapter):
    names = ("early_pool_termination", "shuffle_repeats_each_epoch", "resume_skips_prefetched")
    outcome = user.run(*names, f"--backend=my_project.loading:{adapter}", "--workers=2")
    assert outcome.verdicts == dict.fromkeys(names, "pass"), outcome.output


def test_a_dataset(user):
    outcome = user.run("dataset_finishes", "--dataset=my_project.data:make_dataset", "--workers=2")
    assert outcome.cell["verdict"] == "pass", outcome.output


@pytest.mark.parametrize(
    ("file", "reproducer", "backend"),
    [
        ("drafted.toml", "short_last_batch", "my_project.loading:Loader"),
        ("drafted.toml", "recordio_in_workers", "pool"),
        ("by_hand.toml", "short_last_batch", "my_project.loading:Loader"),
        ("by_hand.toml", "killed_worker", "pool"),
    ],
)
def test_expectations(user, file, reproducer, backend):
    outcome = user.run(reproducer, f"--backend={backend}", f"--expectations={file}", "--workers=2")
    assert outcome.status == 0, outcome.output
    assert outcome.cell["known"]["signature"] in (RELEASED / file).read_text()


@pytest.mark.parametrize("file", ["drafted_when.toml", "by_hand_when.toml"])
def test_expectations_with_when_cover_their_scenarios_and_no_others(user, file):
    words = ("scenario_each_once", "--backend=my_project.loading:Loader", "--workers=2")
    path = user.folder / "1b3ca64" / file
    outcome = user.run(*words, f"--expectations={path}")
    assert (outcome.status, outcome.cell["verdict"]) == (0, "wrong-data"), outcome.output
    path.write_text(path.read_text().replace("short_batch = true", "short_batch = false"))
    assert user.run(*words, f"--expectations={path}").status == 1


@pytest.mark.parametrize("file", ["old.json", "1b3ca64/watch.json", "1b3ca64/explore.json"])
def test_results_open_whole(user, file):
    outputs = ("--json=new.json", "--html=a.html", "--junit=a.xml", "--markdown=a.md")
    outcome = user("report", file, f"--baseline={file}", *outputs)
    assert outcome.status == 1, outcome.output  # Each holds a failure that was not a known one.
    assert "0 changed, 0 new, 0 gone" in outcome.output
    old, new = (json.loads((user.folder / name).read_text()) for name in (file, "new.json"))
    assert new["run"].items() >= old["run"].items()
    for before, after in zip(old["cells"], new["cells"], strict=True):
        assert after.items() >= before.items()


class Stream:
    def __init__(self, length):
        self.length = length

    def __iter__(self):
        return iter(range(self.length))


@pytest.mark.parametrize("saved", json.loads((RELEASED / "states.json").read_text()))
def test_a_loader_state_resumes_with_the_samples_that_it_did(saved):
    dataset = {"map": range, "stream": Stream}[saved["kind"]](saved["length"])
    with Loader(dataset, **saved["options"]) as loader:
        loader.load_state_dict(saved["state"])
        resumed = [sample for batch in loader for sample in batch.tolist()]
    assert resumed == [sample for batch in saved["batches"] for sample in batch]
