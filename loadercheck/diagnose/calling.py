"""Hands a function of this process to `loadercheck run --dataset`, which runs in another."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import cloudpickle


def diagnosed(make_loader: Callable[[], Any], ranks: int) -> tuple[int, str]:
    """The command's exit status, and what it printed."""
    if not callable(make_loader):
        kind = type(make_loader).__name__
        raise TypeError(f"check() takes a function that builds the data, and not a {kind}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.pickle")
        path.write_bytes(_pickled(make_loader))
        target = f"loadercheck.diagnose.probes.jobs:unpickled({str(path)!r})"
        command = [sys.executable, "-m", "loadercheck", "run", f"--dataset={target}"]
        if ranks != 1:
            command.append(f"--ranks={ranks}")
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=variables, **output) as run:  # type: ignore[call-overload]
            try:
                said = run.communicate()[0]
            finally:
                run.terminate()  # It lets the job close its files, which a kill would not.
    name = getattr(make_loader, "__qualname__", "the function")
    return run.returncode, said.replace(target, name).strip()


def _pickled(function: Callable[[], Any]) -> bytes:
    """pytest may import a test's module under a name that no other process can find."""
    module = sys.modules.get(getattr(getattr(function, "func", function), "__module__", ""))
    if module is None or PathFinder.find_spec(module.__name__.partition(".")[0]):
        return bytes(cloudpickle.dumps(function))
    cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    finally:
        cloudpickle.unregister_pickle_by_value(module)
