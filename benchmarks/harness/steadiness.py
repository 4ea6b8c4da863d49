"""The default cells, again and again, while four busy loops compete for the cores."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from loadercheck.runtime.lifetime import die_with_parent


def under_load(runs: int, together: int) -> None:
    # Each in a session of its own, as each cell is: Linux may share the cores out by session.
    loops = [
        subprocess.Popen(
            [sys.executable, "-c", "while True: pass"],
            start_new_session=True,
            preexec_fn=die_with_parent,
        )
        for _ in range(4)
    ]
    try:
        with ThreadPoolExecutor(together) as side_by_side:
            list(side_by_side.map(_one_run, range(1, runs + 1)))
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def _one_run(number: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.json")
        command = [sys.executable, "-m", "loadercheck", "run", "-n2", f"--json={path}"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        results = json.loads(path.read_text())
    cells, run = results["cells"], results["run"]
    unexpected = [cell for cell in cells if not cell["as_expected"]]
    print(
        f"run {number}: {len(cells)} cells in {run['seconds']:.0f} s, "
        f"{len(unexpected)} unexpected, {len(run['missing'])} missing",
        flush=True,
    )
    for cell in unexpected:
        print(cell["detail"], flush=True)
