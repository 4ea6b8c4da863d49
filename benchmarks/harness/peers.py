"""What psleak, pytest-memray and pytest-timeout each make of the same cases."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from cases import CASES

from loadercheck.supervisor.linux import adopt_orphans
from loadercheck.supervisor.tree import Tree

PATIENCE = 30
EPOCHS = "def test_case():\n    for _ in range(24):\n        cases.epoch()\n"
# Each tool's test, its options, and what its output says when it has found something.
TOOLS = {
    "psleak": (
        "import psleak\nclass TestCase(psleak.MemoryLeakTestCase):\n"
        "    def test_case(self):\n        self.execute(cases.epoch, times=10, warmup_times=3)\n",
        [],
        "psleak.",
    ),
    "pytest-memray": (
        f'import pytest\n@pytest.mark.limit_leaks("256 KB")\n{EPOCHS}',
        ["--memray"],
        "allowed to leak",
    ),
    "pytest-timeout": (EPOCHS, ["--timeout=5"], "Timeout"),
}
OURS = """\
import cases
from loadercheck import reproducer

@reproducer(timeout=20, memory="300 MiB")
def case(backend):
    cases.as_a_reproducer(backend)
"""


def run(words: list[str], folder: Path, variables: dict[str, str]) -> tuple[int | None, str]:
    """The exit status, or None for a run that stalled, and a remark on what it left."""
    with (folder / "output").open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", *words],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parent), **variables},
            stdout=output,
            stderr=output,
        )
    tree = Tree(process.pid)
    try:
        status = process.wait(PATIENCE)
        return status, ", leaves a process" if tree.refresh() else ""
    except subprocess.TimeoutExpired:
        return None, ""
    finally:
        tree.kill()


def theirs(tool: str, case: str, folder: Path) -> str:
    test, options, finding = TOOLS[tool]
    (folder / "test_case.py").write_text(f"import cases\n{test}")
    variables = {"CASE": case}
    if tool == "psleak":  # As it asks to be run.
        variables |= {"PYTHONMALLOC": "malloc", "MALLOC_ARENA_MAX": "1", "PYTHONUNBUFFERED": "1"}
    status, left = run(["pytest", "-q", "test_case.py", *options], folder, variables)
    output = (folder / "output").read_text()
    if status and finding not in output:
        raise RuntimeError(f"{tool} failed for a reason of its own:\n{output}")
    return {None: "stalls", 0: "passes"}.get(status, "**caught**") + left


def ours(case: str, folder: Path) -> str:
    (folder / "case.py").write_text(OURS)
    words = ["run", "case", "--reproducers=.", "--backend=reference", "--workers=1", "--json=r"]
    _, left = run(["loadercheck", *words], folder, {"CASE": case})
    verdict = json.loads((folder / "r").read_text())["cells"][0]["verdict"]
    return ("passes" if verdict == "pass" else f"**`{verdict}`**") + left


def table() -> None:
    adopt_orphans()
    titles = [f"{tool} {version(tool)}" for tool in TOOLS]
    print(f"| Case | loadercheck | {' | '.join(titles)} |\n{'|---' * 5}|")
    for case in CASES:
        with tempfile.TemporaryDirectory() as name:
            row = [ours(case, Path(name)), *(theirs(tool, case, Path(name)) for tool in TOOLS)]
        print(f"| {case} | {' | '.join(row)} |", flush=True)
