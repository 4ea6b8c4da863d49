"""Turn measurements into the tables and the chart of docs/speed.md."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from statistics import median

from contenders import CONTENDERS, WORKERS
from workloads import WORKLOADS

BEGIN, END = "<!-- measured: begin -->", "<!-- measured: end -->"
OURS, *PEERS = CONTENDERS
TORCH = [name for name in PEERS if name.startswith("torch")]
FLAT = 1.02  # The most that memory may grow over a longer epoch and still count as flat.


@dataclass
class Results:
    """Keyed by workload and contender."""

    rounds: int
    rates: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    firsts: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    peaks: dict[tuple[str, str], float] = field(default_factory=dict)
    long_peaks: dict[str, float] = field(default_factory=dict)

    def rate(self, workload: str, contender: str) -> float:
        return median(self.rates[workload, contender])


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _met(met: bool) -> str:
    return "met" if met else "**missed**"


def _machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "torch", "grain", "spdl"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}, "
        f"Linux, Python {platform.python_version()}, {packages}"
    )


def tables(results: Results) -> str:
    speed, first, memory = [], [], []
    for name, workload in WORKLOADS.items():
        best = max(PEERS, key=lambda peer: results.rate(name, peer))
        ratio = results.rate(name, OURS) / results.rate(name, best)
        by_round = zip(results.rates[name, OURS], results.rates[name, best], strict=True)
        ratios = [ours / theirs for ours, theirs in by_round]
        speed.append(
            [
                workload.title,
                *(f"{results.rate(name, each):,.0f}" for each in CONTENDERS),
                f"{ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
                f"{workload.target:g}, {_met(ratio >= workload.target)}",
            ]
        )
        waits = {each: 1000 * median(results.firsts[name, each]) for each in CONTENDERS}
        verdict = _met(waits[OURS] <= min(waits[each] for each in TORCH))
        first.append([workload.title, *(f"{wait:.0f}" for wait in waits.values()), verdict])
        peaks = [results.peaks[name, each] / 2**20 for each in (OURS, *TORCH)]
        long_peak = results.long_peaks[name] / 2**20
        longer = f"{long_peak:.0f}, {_met(long_peak <= FLAT * peaks[0])}"
        verdict = _met(peaks[0] <= min(peaks[1:]))
        memory.append([workload.title, *(f"{peak:.0f}" for peak in peaks), verdict, longer])
    level = "No worse than torch"
    return "\n\n".join(
        [
            f"Measured with {WORKERS} workers on {_machine()}. "
            f"Times are medians of {results.rounds} rounds.",
            "### Samples a second",
            _table(["Workload", *CONTENDERS, "Ratio to the fastest peer (range)", "Aim"], speed),
            "### Milliseconds to the first batch",
            _table(["Workload", *CONTENDERS, level], first),
            "### Peak PSS of the process tree, MiB",
            _table(["Workload", OURS, *TORCH, level, "Flat over 10 times the epoch"], memory),
        ]
    )


def chart(results: Results) -> str:
    """Draw a group of bars for each workload, scaled to the fastest in the group."""
    shapes, y = [], 28
    shapes.append(f'<text x="16" y="{y}" font-size="15">Samples a second; longer is better</text>')
    for name, workload in WORKLOADS.items():
        y += 32
        shapes.append(f'<text x="16" y="{y}" font-weight="bold">{workload.title}</text>')
        fastest = max(results.rate(name, each) for each in CONTENDERS)
        for each in CONTENDERS:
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
