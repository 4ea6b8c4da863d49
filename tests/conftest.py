import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

TARGETS = Path(__file__).parent / "targets"


@dataclass
class Outcome:
    status: int
    output: str
    cells: list

    @property
    def cell(self):
        [only] = self.cells
        return only

    @property
    def verdicts(self):
        return {cell["reproducer"]: cell["verdict"] for cell in self.cells}


class Command:
    """The command as a user runs it: in a folder of their own, with tests/targets importable."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results.json"

    def start(self, *words, module="loadercheck", on_ctrl_c=signal.SIG_DFL, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(TARGETS), **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, on_ctrl_c),
        )

    def finish(self, process):
        output = process.communicate()[0]
        cells = json.loads(self.results.read_text())["cells"] if self.results.exists() else []
        return Outcome(process.returncode, output, cells)

    def __call__(self, *words, **variables):
        self.results.unlink(missing_ok=True)
        return self.finish(self.start(*words, **variables))

    def run(self, *words, **variables):
        return self("run", *words, f"--json={self.results}", **variables)

    def add_reproducer(self, name, body, options='timeout=20, memory="100 MiB"'):
        """One that asks nothing of the backend: `body` is a function in tests/targets."""
        module, _, function = body.partition(":")
        (self.folder / "own").mkdir(exist_ok=True)
        (self.folder / "own" / f"{name}.py").write_text(
            # A backend's own environment does not inherit PYTHONPATH.
            f'"""A case."""\nimport sys\nsys.path.append({str(TARGETS)!r})\n'
            f"import {module}\nfrom loadercheck import reproducer\n\n"
            f"@reproducer({options})\ndef {name}(backend):\n    {module}.{function}(backend)\n"
        )

    def run_case(self, body, *words, options='timeout=20, memory="100 MiB"', **variables):
        self.add_reproducer("case", body, options)
        own = ("--reproducers=own", "--backend=reference", *(words or ["--workers=0"]))
        return self.run("case", *own, **variables)


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)
