"""What supervision costs in time and memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil

from loadercheck.plan import matrix
from loadercheck.plan.cell import Cell
from loadercheck.plan.options import Request
from loadercheck.run import execute
from loadercheck.supervisor.record import Spec

BARE = """\
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.reproducers.{0} import {0}
{0}(Adapter(2, "fork"))
"""
JOB = """\
import time, numpy as np
from loadercheck.loaders.reference import Loader
class Noise:
    def __len__(self): return 4000
    def __getitem__(self, index): return np.sort(np.random.rand(20_000))[:1000]
started = time.perf_counter()
loader = Loader(Noise(), batch_size=32, num_workers=2)
for epoch in range(8):
    for batch in loader: pass
print(time.perf_counter() - started)
"""
TRIVIAL = """\
from loadercheck import reproducer

@reproducer(timeout=20, memory="100 MiB")
def {0}(backend):
    assert backend.workers >= 0
"""
# They move no bytes, which costs the most: only their stacks show that they get on.
SIXTEEN_PROCESSES = """
import multiprocessing, time
def work():
    for step in range(170):
        time.sleep(0.25)
for _ in range(15):
    multiprocessing.get_context("fork").Process(target=work).start()
"""


def overhead() -> None:
    print("| Reproducer | Bare | As a cold cell | As a warm cell |\n|---|--:|--:|--:|")
    for name in ("early_pool_termination", "later_epochs_empty", "readonly_graph_leak"):
        request = Request(names=(name,), backends=("reference",), workers=(2,))
        [warm], [cold] = matrix.plan(request), matrix.plan(replace(request, cold=True))
        spec = execute.prepare(cold)
        assert isinstance(spec, Spec)
        # The same bytecode cache and thread settings, without what makes a process observable.
        variables = {k: v for k, v in spec.variables.items() if k != "PYTHONPATH"}
        bare, supervised = [], []
        for _ in range(15):
            started = time.perf_counter()
            subprocess.run([sys.executable, "-c", BARE.format(name)], env=variables, check=True)
            bare.append(time.perf_counter() - started)
            supervised.append(_seconds_of(cold))
        forked = [_seconds_of(warm) for _ in range(15)]  # A cold cell would end the template.
        medians = " | ".join(f"{median(times):.2f} s" for times in (bare, supervised, forked))
        print(f"| `{name}` | {medians} |")


def _seconds_of(cell: Cell) -> float:
    started = time.perf_counter()
    assert execute.execute(cell, execute.prepare(cell))["verdict"] == "pass"
    return time.perf_counter() - started


def watching() -> None:
    """The job times itself, so the second that `watch` takes to start is not in the ratio."""
    job = [sys.executable, "-c", JOB]
    commands = (job, [sys.executable, "-m", "loadercheck", "watch", "--", *job])
    pairs = [
        [float(subprocess.check_output(command).split()[0]) for command in commands]
        for _ in range(7)
    ]
    alone, watched = map(median, zip(*pairs, strict=True))
    print(f"Bare {alone:.2f} s, watched {watched:.2f} s: {watched / alone - 1:+.1%}")
    with subprocess.Popen([*commands[1][:-1], SIXTEEN_PROCESSES]) as watch:
        time.sleep(10)
        before = sum(psutil.Process(watch.pid).cpu_times()[:4])  # With py-spy's.
        time.sleep(30)
        share = (sum(psutil.Process(watch.pid).cpu_times()[:4]) - before) / 30
    print(f"Watching 16 processes takes {share:.1%} of a core")


def leaks() -> None:
    print("| 256 bytes of `malloc` a batch | Verdict | Whole cell |\n|---|---|--:|")
    for name, where in (("parent_memory_grows", "the parent"), ("worker_memory_grows", "a worker")):
        [cell] = matrix.plan(Request(names=(name,), backends=("faulty",), workers=(2,)))
        results = [execute.execute(cell, execute.prepare(cell)) for _ in range(5)]
        found = sum(result["verdict"] == "leak" for result in results)
        seconds = median(result["seconds"] for result in results)
        print(f"| in {where} | `leak`, {found} of 5 | {seconds:.1f} s |")


def scale() -> None:
    print("| Cells | Time a cell | Host's peak RSS, all pytest processes |\n|--:|--:|--:|")
    for count in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            names = [f"case_{number}" for number in range(count // 2)]
            for name in names:
                Path(folder, f"{name}.py").write_text(TRIVIAL.format(name))
            words = ["run", *names, "--backend=reference", f"--reproducers={folder}", "-n2"]
            started = time.perf_counter()
            peak = _peak_of_host([*words, f"--json={folder}/results.json"])
            each = (time.perf_counter() - started) / count
        print(f"| {count:,} | {each:.3f} s | {peak / 2**20:.0f} MiB |")


def _peak_of_host(words: list[str]) -> int:
    run = subprocess.Popen([sys.executable, "-m", "loadercheck", *words], stdout=subprocess.DEVNULL)
    controller, peak = psutil.Process(run.pid), 0
    while run.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (controller, *controller.children())))
        time.sleep(0.2)
    assert run.returncode == 0
    return peak
