"""Runs first in every Python process of a cell, spawned workers included.

This folder is all that a cell gets on PYTHONPATH. Putting the package's parent folder there
would bring the host's site-packages into an environment with other versions.
"""

import importlib.machinery
import importlib.util
import os
import sys

BOOT = os.path.dirname(os.path.abspath(__file__))


def import_package() -> None:
    package = os.path.dirname(os.path.dirname(BOOT))
    spec = importlib.machinery.PathFinder.find_spec("loadercheck", [os.path.dirname(package)])
    assert spec is not None
    assert spec.loader is not None
    sys.modules["loadercheck"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["loadercheck"])


def run_shadowed_sitecustomize() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != BOOT]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_shadowed_sitecustomize()
# A loader may start any Python for its own ends, and that one must not trip over us.
if sys.version_info[:2] >= (3, 8):  # noqa: UP036
    import_package()
    if "LOADERCHECK_CELL" in os.environ:
        from loadercheck.child import hooks

        hooks.install()
