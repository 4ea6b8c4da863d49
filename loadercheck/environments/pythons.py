"""Finding a Python of a given version: this one, an installed one, or conda-forge's."""

import asyncio
import functools
import json
import os
import platform
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from . import cache, index
from .cache import BuildError


def find(version: str) -> str:
    if f"{platform.python_version()}.".startswith(f"{version}."):
        return os.path.realpath(sys.executable)
    with suppress(BuildError):
        return index.uv("python", "find", "--system", "--no-project", version).strip()
    # pyenv's shims refuse to run a version that is not selected.
    pyenv = Path(os.getenv("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    for pattern in (version, f"{version}.*"):
        for python in sorted(pyenv.glob(f"{pattern}/bin/python")):
            return str(python)
    prefix = cache.entry("pythons", f"python-{version}", version)
    cache.ensure(prefix, lambda path: _install_from_conda_forge(version, path), "bin/python")
    return str(prefix / "bin" / "python")


@functools.cache
def search_path(python: str) -> list[str]:
    """Where a user's interpreter looks for packages. It has to be one that a cell can run in."""
    code = "import json, sys; print(json.dumps([sys.version_info >= (3, 8), sys.path]))"
    try:
        new_enough, folders = json.loads(index.run(python, "-c", code).splitlines()[-1])
    except (OSError, ValueError, IndexError):
        raise BuildError(f"{python} does not run as a Python") from None
    if not new_enough or not PathFinder.find_spec("numpy", folders):
        raise BuildError(f"{python} needs to be Python 3.8 or later, with NumPy")
    return list(folders)


def _install_from_conda_forge(version: str, prefix: Path) -> None:
    from unittest.mock import patch

    import rattler

    async def install() -> None:
        downloads = cache.section("downloads") / "conda"
        records = await rattler.solve(
            ["conda-forge"],
            [f"python {version}.*"],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    try:
        with patch.dict(os.environ, index.certificate_variables(index.pip_settings())):
            asyncio.run(install())
    except Exception as error:
        raise BuildError(
            f"Python {version} is not installed, and conda-forge did not supply it: {error}"
        ) from None
