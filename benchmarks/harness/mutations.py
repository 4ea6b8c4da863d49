"""Plant each fault of faults.toml in a copy of the reference, and see if the default run is red."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from loadercheck.verdicts import FAILURES

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
# Together, the reference's cells of the default run. Those most likely to end it soon come first.
STAGES = (
    ("-k", "scenario_", "--workers=0"),
    ("-k", "scenario_", "--workers=2"),
    ("-k", "not scenario_"),
)


class Fault(NamedTuple):
    module: str
    needs: str
    right: str
    wrong: str

    def planted(self) -> str:
        source = (CHECKOUT / "loaders/reference" / f"{self.module}.py").read_text()
        if source.count(self.right) != 1:
            raise ValueError(f"{self.module}.py has {source.count(self.right)} of {self.right!r}")
        return source.replace(self.right, self.wrong)


def faults() -> list[Fault]:
    modules = tomllib.loads((HERE / "faults.toml").read_text())
    return [Fault(module, **entry) for module, entries in modules.items() for entry in entries]


def caught_by(fault: Fault | None) -> str:
    """The first cell that fails, or nothing."""
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        for part in ("loadercheck", "reproducers", "fixtures", "loaders"):
            shutil.copytree(CHECKOUT / part, copy / part, symlinks=True)
        for part in ("conftest.py", "tox.ini"):
            shutil.copy(CHECKOUT / part, copy)
        if fault:
            (copy / "loaders/reference" / f"{fault.module}.py").write_text(fault.planted())
        for stage in STAGES:
            words = ["reproducers", "--backend=reference", "--exitfirst", "--json=out.json", *stage]
            run = subprocess.run(
                [sys.executable, "-m", "pytest", *words], cwd=copy, capture_output=True, check=False
            )
            if run.returncode:
                cells = json.loads((copy / "out.json").read_text())["cells"]
                cell = next((cell for cell in cells if cell["verdict"] in FAILURES), None)
                if cell is None:
                    raise SystemExit(f"{fault} was not judged:\n{run.stdout.decode()}")
                return f"`{cell['reproducer']}`, {cell['workers']} workers"
    return ""


def table() -> None:
    planted, caught = faults(), 0
    with ThreadPoolExecutor(3) as side_by_side:
        cells = side_by_side.map(caught_by, [None, *planted])
        if cell := next(cells):
            side_by_side.shutdown(cancel_futures=True)
            raise SystemExit(f"the reference fails {cell} with no fault planted")
        print("| File | The fault needs | Caught by |\n|---|---|---|")
        for fault, cell in zip(planted, cells, strict=True):
            caught += bool(cell)
            print(f"| `{fault.module}.py` | {fault.needs} | {cell or '**nothing**'} |", flush=True)
    print(f"\n{caught} of {len(planted)} were caught: {caught / len(planted):.0%}")
