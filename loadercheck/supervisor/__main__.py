"""For each spec that it reads: runs the cell, leaves nothing behind, and prints the record.

Once a child has become a template, every later cell is forked from that.
"""

import copy
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from ..runtime.lifetime import die_with_parent
from . import linux
from .child import Child
from .folder import Folder
from .monitor import Abandoned, Monitor
from .output import Output
from .record import Record, Spec
from .tree import Tree

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def started(spec: Spec, private_shm: bool) -> Iterator[Child]:
    """A new child. Whatever it starts is gone afterwards, with its files."""
    # Held back until a monitor can act on them.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    with ExitStack() as cleanup:
        path = tempfile.TemporaryDirectory(prefix="lc-", ignore_cleanup_errors=True)
        folder = Folder(Path(cleanup.enter_context(path)), private_shm)
        cleanup.callback(folder.close)
        if not spec.builds_users_objects:  # Theirs may be a cache.
            cleanup.callback(folder.empty_shm)
        requests, childs_end = map(cleanup.enter_context, socket.socketpair())
        folder.prepare(spec)
        process = subprocess.Popen(
            [spec.python, "-m", "loadercheck.child"],
            env=folder.variables(spec),
            cwd=spec.cwd or folder.home,
            stdin=childs_end.fileno() if spec.settings.get("template") else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=_prepare_child,
        )
        process.returncode = 0  # The tree takes its exit status, so Popen must not.
        childs_end.close()
        assert process.stdout is not None
        pipe = cleanup.enter_context(process.stdout).fileno()
        try:
            yield Child(process.pid, folder, pipe, requests)
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
            Tree(process.pid).kill()


def _prepare_child() -> None:
    die_with_parent()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


def follow(monitor: Monitor) -> Record:
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        return monitor.run()
    except Abandoned:
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        monitor.let_finish()
        raise


def run_warm(spec: Spec, template: Child, printed: Output) -> Record:
    """printed: by the imports. Every cell's output begins with that, as it would when cold."""
    template.folder.prepare(spec)
    monitor = Monitor(spec, template.folder, Tree(template.fork(), template.pid), template.pipe)
    monitor.output, monitor.record.warm = copy.copy(printed), True
    record = follow(monitor)
    template.folder.reset()
    return record


def serve(first: Spec, later: Iterator[Spec]) -> None:
    linux.adopt_orphans()
    private_shm = first.isolate_shm and linux.isolate_shm()
    for spec in chain([first], later):
        with started(spec, private_shm) as child:
            monitor = Monitor(spec, child.folder, Tree(child.pid), child.pipe)
            record = follow(monitor)
            if record.ending == "template":
                child.folder.remember_imports()
                for warm in chain([spec], later):
                    report(run_warm(warm, child, monitor.output))
                return
        report(record)


def report(record: Record) -> None:
    print("\n" + json.dumps(asdict(record)), flush=True)


def abandon(*_: object) -> None:
    raise Abandoned


if __name__ == "__main__":
    for number in _STOP_SIGNALS:
        signal.signal(number, abandon)
    specs = (Spec(**json.loads(line)) for line in sys.stdin)
    with suppress(Abandoned, BrokenPipeError):
        if spec := next(specs, None):
            serve(spec, specs)
    os._exit(0)  # Every cell would pay for the interpreter's shutdown.
