"""Run a test under each start method, and check that it leaves no worker behind."""

import gc
import multiprocessing
import sys
from pathlib import Path
from types import ModuleType

import pytest

from loadercheck.loaders.reference import Loader

# A spawned worker has to import its dataset, and it cannot import a test module.
sys.path.append(str(Path(__file__).parent / "support"))

METHODS = ["fork", "spawn", "forkserver"]


@pytest.fixture(scope="module", autouse=True)
def _quick_starts():
    """Spare each worker the import of pytest, BLAS threads, and under forkserver all imports."""
    multiprocessing.set_forkserver_preload(["loadercheck.loaders.reference"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", ModuleType("__main__"))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


@pytest.fixture(autouse=True)
def _no_worker_left():
    before = set(multiprocessing.active_children())
    yield
    if set(multiprocessing.active_children()) - before:
        gc.collect()  # pytest.raises keeps the test's own frame in a cycle.
    assert set(multiprocessing.active_children()) <= before


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def workers(method):
    """A loader's arguments for two workers."""
    return {"num_workers": 2, "multiprocessing_context": method}


@pytest.fixture(scope="module", params=["no-workers", *METHODS])
def anywhere(request):
    """A loader's arguments for two workers, or for none."""
    if request.param == "no-workers":
        return {}
    return {"num_workers": 2, "multiprocessing_context": request.param}


@pytest.fixture
def little_grace(monkeypatch):
    """For workers that never finish, and so would be waited for in vain."""
    monkeypatch.setattr(Loader.team_class, "grace", 0.01)


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()
