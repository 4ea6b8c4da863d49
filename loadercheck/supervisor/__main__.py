"""Reads a spec, runs the cell, leaves nothing behind, and prints the record.

If the child has become a template, further specs may follow.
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
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from ..runtime import shm
from ..runtime.lifetime import die_with_parent
from . import linux
from .folder import Folder
from .monitor import Abandoned, Monitor
from .record import Record, Spec
from .template import Template
from .tree import Tree

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def start_child(spec: Spec, folder: Folder, requests: socket.socket) -> tuple[int, int]:
    """Its process id, and the pipe of its output."""
    folder.prepare(spec)
    pipe, output = os.pipe()
    child = subprocess.Popen(
        [spec.python, "-m", "loadercheck.child"],
        env=folder.variables(spec),
        cwd=spec.cwd or folder.home,
        stdin=requests.fileno() if "template" in spec.settings else subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        preexec_fn=_prepare_child,
    )
    child.returncode = 0  # The tree takes its exit status, so Popen must not.
    os.close(output)
    requests.close()
    return child.pid, pipe


def _prepare_child() -> None:
    die_with_parent()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


@contextmanager
def contained(spec: Spec) -> Iterator[Folder]:
    """Whatever is started in here is gone afterwards, with its files."""
    linux.adopt_orphans()
    private_shm = spec.isolate_shm and linux.isolate_shm()
    with tempfile.TemporaryDirectory(prefix="lc-", ignore_cleanup_errors=True) as folder:
        # Held back until a monitor can act on them.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            yield Folder(Path(folder), private_shm)
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
            Tree(0).kill()
            if not private_shm and not spec.builds_users_objects:  # Theirs may be a cache.
                shm.remove_traced(folder)


def follow(monitor: Monitor) -> Record:
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        return monitor.run()
    except Abandoned:
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        monitor.let_finish()
        raise


def run_warm(spec: Spec, template: Template, folder: Folder, pipe: int) -> Record:
    folder.prepare(spec)
    monitor = Monitor(spec, folder, Tree(template.fork(), template.pid), pipe)
    monitor.output, monitor.record.warm = copy.copy(template.output), True
    record = follow(monitor)
    folder.reset()
    return record


def serve(first: Spec, later: Iterator[Spec]) -> None:
    requests, childs_end = socket.socketpair()
    with contained(first) as folder:
        pid, pipe = start_child(first, folder, childs_end)
        monitor = Monitor(first, folder, Tree(pid), pipe)
        record = follow(monitor)
        if record.ending == "template":
            folder.remember_imports()
            template = Template(pid, requests, monitor.output)
            for spec in chain([first], later):
                report(run_warm(spec, template, folder, pipe))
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
