"""Turn measurements into the tables and the chart of docs/speed.md."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from statistics import median

from contenders import ON_ARRAYS, ON_TENSORS, WORKERS
from workloads import WORKLOADS

BEGIN, END = "<!-- measured: begin -->", "<!-- measured: end -->"
OURS, *PEERS, LOOP = ON_ARRAYS
OUR_CLASS, TORCHS_CLASS = ON_TENSORS
TORCH = [name for name in PEERS if name.startswith("torch")]
FLAT = 1.02  # The most that memory may grow over a longer epoch and still count as flat.


@dataclass
class Results:
    """Keyed by workload and contender."""

    rounds: int
    rates: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    firsts: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    peaks: dict[tuple[str, str], float] = field(default_factory=dict)
    long_peaks: dict[tuple[str, str], float] = field(default_factory=dict)

    def rate(self, workload: str, contender: str) -> float:
        return median(self.rates[workload, contender])


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "torch", "grain", "spdl"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}, "
        f"Linux, Python {platform.python_version()}, {packages}"
    )


def _ratios(results: Results, name: str, names: list[str]) -> tuple[float, list[float]]:
    """The first of `names` over the fastest of the others: by medians, and in each round."""
    ours, best = names[0], max(names[1:], key=lambda peer: results.rate(name, peer))
    by_round = zip(results.rates[name, ours], results.rates[name, best], strict=True)
    ratio = results.rate(name, ours) / results.rate(name, best)
    return ratio, [mine / theirs for mine, theirs in by_round]


def _speed(results: Results, name: str, names: list[str], *rivals: list[str]) -> list[str]:
    """The rate of each of `names`, and the first one's ratio to the fastest in each of `rivals`."""
    cells = [f"{results.rate(name, each):,.0f}" for each in names]
    for group in rivals:
        ratio, ratios = _ratios(results, name, [names[0], *group])
        cells.append(f"{ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
    return cells


def _memory(results: Results, name: str, names: list[str]) -> list[str]:
    peaks = [*(results.peaks[name, each] for each in names), results.long_peaks[name, names[0]]]
    return [f"{peak / 2**20:.0f}" for peak in peaks]


def missed_targets(results: Results) -> Iterator[str]:
    for name, workload in WORKLOADS.items():
        waits = {each: median(results.firsts[name, each]) for each in ON_ARRAYS}
        if waits[OURS] > min(waits[each] for each in TORCH):
            yield f"{workload.title}: {OURS} has its first batch later than torch"
        if _ratios(results, name, [OURS, LOOP])[0] < workload.loop_target:
            yield f"{workload.title}: {OURS} is slower than the {LOOP}"
        for (ours, *peers), torches, target in (
            ([OURS, *PEERS], TORCH, workload.target),
            (list(ON_TENSORS), [TORCHS_CLASS], workload.torch_target),
        ):
            peak = results.peaks[name, ours]
            if _ratios(results, name, [ours, *peers])[0] < target:
                yield f"{workload.title}: {ours} is not {target:g} times as fast as its peers"
            if peak > min(results.peaks[name, each] for each in torches):
                yield f"{workload.title}: {ours} takes more memory than torch"
            if results.long_peaks[name, ours] > FLAT * peak:
                yield f"{workload.title}: {ours} grows with the epoch"


def tables(results: Results) -> str:
    speed, first, memory, class_speed, class_memory = [], [], [], [], []
    for name, workload in WORKLOADS.items():
        title = workload.title
        speed.append([title, *_speed(results, name, list(ON_ARRAYS), PEERS, [LOOP])])
        waits = [1000 * median(results.firsts[name, each]) for each in ON_ARRAYS]
        first.append([title, *(f"{wait:.0f}" for wait in waits)])
        memory.append([title, *_memory(results, name, [OURS, *TORCH])])
        class_speed.append([title, *_speed(results, name, list(ON_TENSORS), [TORCHS_CLASS])])
        class_memory.append([title, *_memory(results, name, list(ON_TENSORS))])
    ratios = ["Ratio to the fastest peer (range)", "Ratio to the plain loop (range)"]
    longer = "Ours, over 10 times the epoch"
    return "\n\n".join(
        [
            f"Measured with {WORKERS} workers on {_machine()}. "
            f"Times are medians of {results.rounds} rounds.",
            "### Samples a second",
            _table(["Workload", *ON_ARRAYS, *ratios], speed),
            "### Milliseconds to the first batch",
            _table(["Workload", *ON_ARRAYS], first),
            "### Peak PSS of the process tree, MiB",
            _table(["Workload", OURS, *TORCH, longer], memory),
            "### The torch class on tensor samples: samples a second",
            _table(["Workload", *ON_TENSORS, "Ratio (range)"], class_speed),
            "### The torch class on tensor samples: peak PSS, MiB",
            _table(["Workload", *ON_TENSORS, longer], class_memory),
        ]
    )


def chart(results: Results) -> str:
    """Draw a group of bars for each workload, scaled to the fastest in the group."""
    shapes, y = [], 28
    shapes.append(f'<text x="16" y="{y}" font-size="15">Samples a second; longer is better</text>')
    for name, workload in WORKLOADS.items():
        y += 32
        shapes.append(f'<text x="16" y="{y}" font-weight="bold">{workload.title}</text>')
        fastest = max(results.rate(name, each) for each in ON_ARRAYS)
        for each in ON_ARRAYS:
            y += 19
            rate = results.rate(name, each)
            width, colour = 440 * rate / fastest, "#0969da" if each == OURS else "#afb8c1"
            shapes += [
                f'<text x="130" y="{y}" text-anchor="end">{each}</text>',
                f'<rect x="138" y="{y - 12}" width="{width:.1f}" height="15" fill="{colour}"/>',
                f'<text x="{144 + width:.1f}" y="{y}">{rate:,.0f}</text>',
            ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{y + 20}" role="img" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            "<title>Samples a second, by workload and loader</title>",
            '<rect width="100%" height="100%" fill="#ffffff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def publish(results: Results, page: Path) -> None:
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        raise SystemExit(f"{page} lacks the lines {BEGIN} and {END}")
    page.write_text(f"{before}{BEGIN}\n\n{tables(results)}\n\n{END}{after}")
    page.with_suffix(".svg").write_text(chart(results))
