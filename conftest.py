"""Has plain `pytest` in this checkout run the corpus, whether or not the package is installed."""

import importlib.util
import runpy
from pathlib import Path

HARNESS = Path(__file__).resolve().parent / "harness"

installed = importlib.util.find_spec("loadercheck")
if installed is None or Path(installed.origin or "").resolve().parent != HARNESS:
    runpy.run_path(str(HARNESS / "child" / "boot" / "sitecustomize.py"))["mount_package"]()


def pytest_addoption(pluginmanager):
    # `pytest_plugins` is an error where another project's run reaches an editable install.
    pluginmanager.import_plugin("loadercheck.plugin")
