"""From a job's trends to its leaks. Pure functions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from loadercheck.fixtures import readings
from loadercheck.fixtures.growth import steady_growth

from .findings import Finding, finding
from .trends import COPIED, SHORTEST_SECONDS, Series

_POINTS = 24
# Less growth than this, over the last two thirds of a process's life, is no leak.
_LEAST = {
    readings.PROCESSES: 3,
    readings.THREADS: 4,
    readings.DESCRIPTORS: 6,
    readings.SHARED_FILES: 6,
}
# The ends of a life are cut off too, so 4 MiB here is about 8 MiB of steady growth in all.
_LEAST_BYTES, _LEAST_SHARE = 4 << 20, 0.03
_DROP_ITERATORS = (
    "Drop each iterator that you leave early, and close pools, files and progress bars."
)
# What grows: the reproducer that shows it, and the fix.
ADVICE = {
    readings.PROCESSES: ("early_break_leaves_workers", _DROP_ITERATORS),
    readings.DESCRIPTORS: (
        "descriptors_left_each_epoch",
        "Close what you open, and copy what you keep of a batch.",
    ),
    readings.THREADS: ("threads_left_each_epoch", _DROP_ITERATORS),
    readings.SHARED_FILES: (
        "shared_memory_left",
        "Unlink each block of shared memory once it is read.",
    ),
    readings.SHARED: (
        "delivered_batches_kept",
        "Copy what you keep of a batch, and drop the batch.",
    ),
    readings.RESIDENT: (
        "worker_memory_grows",
        "Bound what is kept. `loadercheck run --dataset` names the list or cache.",
    ),
    COPIED: (
        "list_copied_on_read",
        "Reading a Python object writes to it. Keep long lists in NumPy or Arrow arrays.",
    ),
}
_LEAST_COPIED = 16 << 20
_MAY_BE_MEANT = (
    "No loader's worker ran, so this may be meant: a script that builds a table grows like this."
)


def _least(signal: str, size: int) -> float:
    return _LEAST.get(signal) or max(_LEAST_BYTES, _LEAST_SHARE * size)


def _working(series: Series) -> tuple[list[int], float]:
    """The readings and seconds between a level start, as in imports, and the winding up."""
    values, signal = series["values"], series["signal"]
    seconds_each = series["seconds"] / len(values)
    last = range(len(values) - max(len(values) // 5, round(1.5 / seconds_each), 1), len(values))
    end = max(last, key=lambda place: (values[place], place)) + 1
    level = values[0] + _least(signal, values[0]) / 4
    start = next((place for place, value in enumerate(values) if value > level), 0)
    start = min(start, end // 2, max(end - round(SHORTEST_SECONDS / seconds_each), 0))
    return values[start:end], (end - start) * seconds_each


def _floors(values: Sequence[int]) -> list[int]:
    starts = [len(values) * point // _POINTS for point in range(_POINTS + 1)]
    return [min(values[a : max(b, a + 1)]) for a, b in pairwise(starts)]


def growth(series: Series) -> float:
    """How much it grew after its first third, or 0 unless that went on to the end."""
    if len(series["values"]) < _POINTS // 3:
        return 0
    if series["signal"] == COPIED:
        return _copied_gradually(series["values"])
    values, judged = _floors(_working(series)[0]), _POINTS * 2 // 3
    least = _least(series["signal"], values[-1])
    # A cache that is nearly full still grows, but ever more slowly.
    least = max(least, (values[-1] - values[-judged]) / 2)
    return steady_growth(values, least / judged) * judged


def _copied_gradually(values: Sequence[int]) -> float:
    """Copying ends when all is copied, so it need not go on. The collector copies in one jump."""
    steps = sorted(later - earlier for earlier, later in pairwise(values) if later != earlier)
    gradual = sum(steps[:-2])
    return gradual if gradual >= _LEAST_COPIED else 0


def findings(growing: Sequence[Series], has_tqdm: bool, had_workers: bool) -> Iterator[Finding]:
    """Workers that pile up bring descriptors, threads and memory with them: one finding."""
    signals = [signal for signal in ADVICE if any(series["signal"] == signal for series in growing)]
    groups = [signals] if readings.PROCESSES in signals else [[signal] for signal in signals]
    for group in groups:
        found = [series for signal in group for series in growing if series["signal"] == signal]
        like, fix = ADVICE[group[0]]
        lines = [f"Evidence: {_rise(series)}" for series in found[:4]]
        headline = f"{group[0]} {'keeps growing' if group[0] in readings.IN_BYTES else 'pile up'}"
        if group[0] == COPIED:
            headline = "workers copy their parent's memory as they read it"
        elif group[0] == readings.RESIDENT and not found[0]["process"].startswith("process"):
            like = "parent_memory_grows"
            if not had_workers:
                lines.append(_MAY_BE_MEANT)
        elif group[0] == readings.PROCESSES and has_tqdm:
            like, fix = f"tqdm_leak, {like}", f"{fix} tqdm before 4.45 keeps abandoned bars."
        yield finding("leak", headline, lines, fix, like)


def _rise(series: Series) -> str:
    if series["signal"] == COPIED:
        copied = max(series["values"]) / 1e6
        return f"{series['process']} copied {copied:,.0f} MB in {series['seconds']:.0f} s"
    (values, seconds), in_bytes = _working(series), series["signal"] in readings.IN_BYTES
    rise = values[-1] - values[0]
    amount = f"{rise / 1e6:,.0f} MB" if in_bytes else f"{rise:,}"
    place = f"{series['signal']} in {series['process']}"
    return f"{place} grew by {amount} in {seconds:.0f} s, and did not level off"
