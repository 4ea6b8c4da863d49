"""States that 1b3ca64 saved resume with the same batches, and its torch class is still there."""

import inspect
import json
import pkgutil
import runpy
from itertools import islice
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "released"
PROGRAM = runpy.run_path(RELEASED / "loaders_1b3ca64.py")

pytestmark = pytest.mark.filterwarnings("ignore:ranks may take")


def saved_in(name):
    states = json.loads((RELEASED / name).read_text())
    return [pytest.param(saved, id=saved["loader"]) for saved in states]


def check(make, saved):
    loader = make()
    loader.load_state_dict(saved["state"])
    assert PROGRAM["rest"](loader) == saved["batches"]
    # The migrated epoch can be saved and resumed in its turn.
    for taken in range(min(len(saved["batches"]), 2)):
        loader, again = make(), make()
        loader.load_state_dict(saved["state"])
        first = PROGRAM["rest"](islice(loader, taken)) if taken else []
        again.load_state_dict(json.loads(json.dumps(loader.state_dict())))
        assert first + PROGRAM["rest"](again) == saved["batches"]


@pytest.mark.parametrize("saved", saved_in("states_1b3ca64.json"))
def test_a_state_of_loader(saved):
    check(PROGRAM["LOADERS"][saved["loader"]], saved)


@pytest.mark.parametrize("saved", saved_in("torch_states_1b3ca64.json"))
def test_a_state_saved_with_torch(saved):
    pytest.importorskip("torch")
    check(PROGRAM["torch_loaders"]()[saved["loader"]], saved)


def test_the_interface_with_torch():
    pytest.importorskip("torch")
    interface = json.loads((RELEASED / "torch_interface_1b3ca64.json").read_text())
    for name, parameters in interface["callables"].items():
        signature, words = inspect.signature(pkgutil.resolve_name(name)), parameters.split()
        signature.bind(**{word.strip("*="): None for word in words})
        signature.bind(**{word.strip("*"): None for word in words if not word.endswith("=")})
        positional = [word.strip("=") for word in words if not word.startswith("*")]
        assert list(signature.parameters)[: len(positional)] == positional
    loader = pkgutil.resolve_name("loadercheck.loaders.reference.torch:DataLoader")([0])
    assert set(interface["attributes"]) <= set(dir(loader))
