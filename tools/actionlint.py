"""Lint the workflows: `python tools/actionlint.py [ARGUMENT ...]`.

If actionlint is not on PATH, it comes from conda-forge, with shellcheck for the `run:` steps.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

from loadercheck.environments import cache

PACKAGES = ["actionlint 1.7.*", "shellcheck"]
WORKFLOWS = Path(__file__).resolve().parent.parent / ".github" / "workflows"


async def install(prefix: Path) -> None:
    downloads = cache.section("downloads") / "conda"
    records = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)


def main() -> int:
    if not shutil.which("actionlint"):
        prefix = cache.entry("environments", "actionlint", PACKAGES)
        try:
            cache.ensure(prefix, lambda path: asyncio.run(install(path)), "bin/actionlint")
        except Exception as error:  # rattler's errors share no base class.
            sys.exit(f"actionlint is not on PATH, and conda-forge did not supply it: {error}")
        os.environ["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    # Named, because actionlint finds them by itself only in a git repository.
    return subprocess.call(["actionlint", *sys.argv[1:], *sorted(WORKFLOWS.glob("*.y*ml"))])


if __name__ == "__main__":
    sys.exit(main())
