"""Time the default run and torch's short cells, here and in another checkout, in turns.

Both run in this Python, and share the cache of environments.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from loadercheck.run.results import CellResult

CHECKOUT = Path(__file__).resolve().parents[2]
# Each reads an epoch or two of a small dataset, and torch has all that they ask for.
SHORT = (
    *("batch_sampler_misses_epoch", "concurrent_iterators", "draws_repeat_each_epoch"),
    *("exception_with_arguments", "held_batch_overwritten", "held_generator_copied"),
    *("later_epochs_empty", "more_ranks_than_samples", "numpy_seed_shared", "one_item_batch"),
    *("ranks_ignore_seed", "sample_error_swallowed", "shard_remainder_dropped", "shards_padded"),
    *("short_last_batch", "shuffle_repeats_each_epoch", "shuffle_seed_ignored"),
    *("stale_batches_after_break", "stream_repeated_per_worker", "worker_traceback_lost"),
)
RUNS = {"The default run": (), "Short cells on torch": (*SHORT, "--backend=torch", "-n2")}
# Fills the caches of environments, baselines and bytecode.
WARM_UP = ("short_last_batch", "--backend=reference,faulty,pool,executor,torch", "-n2")
PHASES = ("start", "work", "exit", "cell_cpu", "supervisor_cpu")


def timed(checkout: Path, words: tuple[str, ...]) -> tuple[float, list[CellResult]]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        # `-m` puts the working folder first on the path.
        command = [sys.executable, "-m", "loadercheck", "run", *words, f"--json={results}"]
        started = time.perf_counter()
        run = subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if run.returncode:
            raise SystemExit(f"the run in {checkout} failed:\n{run.stdout[-4000:]}{run.stderr}")
        return seconds, json.loads(results.read_text())["cells"]


def group_of(cell: CellResult) -> str:
    if cell["verdict"] in ("unsupported", "hang"):
        return f"`{cell['verdict']}`"
    if cell["reproducer"].startswith("scenario_"):
        return "scenarios"
    return "leaks" if cell["kind"] == "leaks" else "the rest"


def phase_rows(title: str, cells: list[CellResult]) -> list[str]:
    rows = []
    for group, count in sorted(Counter(map(group_of, cells)).items()):
        phases = [cell["phases"] for cell in cells if group_of(cell) == group]
        sums = (f"{sum(seconds.get(phase, 0) for seconds in phases):.1f}" for phase in PHASES)
        rows.append(f"| {title}: {group} | {count} | {' | '.join(sums)} |")
    return rows


def main(other: Path, rounds: int) -> None:
    for checkout in (other, CHECKOUT):
        timed(checkout, WARM_UP)
    phases = []
    print("| Run | Cells before | Cells now | Before | Now | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for title, words in RUNS.items():
        before, now = [], []
        for _ in range(rounds):
            seconds, cells_before = timed(other, words)
            before.append(seconds)
            seconds, cells = timed(CHECKOUT, words)
            now.append(seconds)
        counts = f"{len(cells_before)} | {len(cells)}"
        times = f"{median(before):.1f} s | {median(now):.1f} s"
        print(f"| {title} | {counts} | {times} | {median(before) / median(now):.2f} |", flush=True)
        phases += phase_rows(title, cells)
    print("\n| Seconds in all | Cells | Start | Work | Exit | Cells' CPU | Supervisors' CPU |")
    print("\n".join(["|---|--:|--:|--:|--:|--:|--:|", *phases]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=1, help="the times are their medians")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds takes 1 or more")
    if not (options.other / "loadercheck").is_dir():
        parser.error(f"{options.other} is not a checkout of loadercheck")
    main(options.other.resolve(), options.rounds)
