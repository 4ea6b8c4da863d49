"""Race the reference loader against its peers, and rewrite the figures in docs/speed.md."""

from __future__ import annotations

import argparse
import json
import select
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import psutil
from contenders import CONTENDERS
from report import OUR_CLASS, OURS, TORCH, TORCHS_CLASS, Results, missed_targets, publish, tables
from workloads import WORKLOADS, write_photos

HERE = Path(__file__).resolve().parent
PATIENCE = 120
TURN = 0.5  # Seconds. Anything shorter is at the mercy of one hiccup of the machine.


class Runner:
    """A contender in a process of its own, so that none inherits another's heap or threads."""

    def __init__(self, contender: str, folder: Path) -> None:
        self.contender = contender
        self.process = subprocess.Popen(
            [sys.executable, HERE / "epoch.py", contender, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, name: str, length: int, purpose: str) -> None:
        request = {"name": name, "length": length, "purpose": purpose}
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def has_answered(self, seconds: float) -> bool:
        assert self.process.stdout is not None
        return bool(select.select([self.process.stdout], [], [], seconds)[0])

    def answer(self) -> dict[str, float]:
        assert self.process.stdout is not None
        line = self.process.stdout.readline() if self.has_answered(PATIENCE) else ""
        if not line:
            self.process.kill()
            raise SystemExit(f"{self.contender} did not finish its epoch")
        return dict(json.loads(line))

    def turn(self, name: str, length: int) -> tuple[float, float]:
        """Return the median rate and wait for the first batch. A brief epoch is repeated."""
        rates, firsts = list[float](), list[float]()
        while sum(length / rate for rate in rates) < TURN:
            self.ask(name, length, "time")
            answer = self.answer()
            rates.append(answer["rate"])
            firsts.append(answer["first"])
        return median(rates), median(firsts)

    def peak(self, name: str, length: int) -> float:
        """Run an epoch for its memory alone, since reading PSS slows it."""
        root, peak = psutil.Process(self.process.pid), 0
        self.ask(name, length, "memory")
        while not self.has_answered(0.005):
            with suppress(psutil.Error):
                tree = [root, *root.children(recursive=True)]
                total = sum(each.memory_full_info().pss for each in tree)
                # Shared pages are counted twice if a process comes or goes during the reading.
                steady = tree[1:] == root.children(recursive=True)
                if steady and all(each.memory_info().rss for each in tree):
                    peak = max(peak, total)
        self.answer()
        return peak


def measure(runners: dict[str, Runner], rounds: int) -> Results:
    results = Results(rounds)
    for name, workload in WORKLOADS.items():
        print(f"{workload.title} ...", file=sys.stderr, flush=True)
        # A short epoch with every byte compared, which also gets the imports done.
        for runner in runners.values():
            runner.ask(name, 16 * workload.batch_size, "verify")
        for runner in runners.values():
            runner.answer()
        names = list(runners)
        for turn in range(rounds):
            for contender in names[turn % len(names) :] + names[: turn % len(names)]:
                rate, first = runners[contender].turn(name, workload.length)
                results.rates.setdefault((name, contender), []).append(rate)
                results.firsts.setdefault((name, contender), []).append(first)
        for contender in (OURS, *TORCH, OUR_CLASS, TORCHS_CLASS):
            # An epoch allows only a few readings, which may all miss a brief peak.
            peaks = [runners[contender].peak(name, workload.length) for _ in range(2)]
            results.peaks[name, contender] = max(peaks)
        for contender in (OURS, OUR_CLASS):
            longer = 10 * workload.length
            results.long_peaks[name, contender] = runners[contender].peak(name, longer)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="timed turns of each (default 5)")
    parser.add_argument("--no-write", action="store_true", help="only print the tables")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_photos(folder)
        runners = {contender: Runner(contender, folder) for contender in CONTENDERS}
        for runner in runners.values():
            stack.enter_context(runner.process)
        results = measure(runners, options.rounds)
    print(tables(results))
    for target in missed_targets(results):
        print(f"Missed: {target}")
    if not options.no_write:
        publish(results, HERE.parents[1] / "docs" / "speed.md")


if __name__ == "__main__":
    main()
