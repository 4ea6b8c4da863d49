"""Reads a spec, runs the cell, leaves nothing behind, and prints the record."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..runtime import cell, shm
from . import linux
from .monitor import Abandoned, Monitor
from .record import Record, Spec
from .tree import Tree

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def temporary_folder(folder: Path) -> str:
    """Libraries make sockets in it, whose paths end at 107 bytes. A long one gets a short alias."""
    path = folder / "t"
    path.mkdir()
    if len(bytes(path)) <= 60:
        return str(path)
    return f"/proc/{os.getpid()}/fd/{os.open(path, os.O_PATH)}"


def start_child(spec: Spec, folder: Path, private_shm: bool) -> subprocess.Popen[bytes]:
    settings = {**spec.settings, "private_shm": private_shm, "supervisor": os.getpid()}
    (folder / cell.SETTINGS).write_text(json.dumps(settings))
    for name in (cell.EVENTS, cell.HEARTBEAT, cell.STACKS):
        (folder / name).touch()
    variables = {**spec.variables, cell.VARIABLE: str(folder)}
    variables["TMPDIR"] = temporary_folder(folder)
    if spec.cwd is None:
        variables["HOME"] = str(folder / "home")
        (folder / "home").mkdir()
    return subprocess.Popen(
        [spec.python, "-m", "loadercheck.child"],
        env=variables,
        cwd=spec.cwd or folder / "home",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=_prepare_child,
    )


def _prepare_child() -> None:
    linux.die_with_parent()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


def run(spec: Spec) -> Record:
    linux.adopt_orphans()
    private_shm = spec.isolate_shm and linux.isolate_shm()
    with tempfile.TemporaryDirectory(prefix="lc-", ignore_cleanup_errors=True) as folder:
        # Held back until the child is inside the `try` that ends it.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        child = start_child(spec, Path(folder), private_shm)
        child.returncode = 0  # The tree takes its exit status, so Popen must not.
        tree = Tree(child.pid)
        try:
            assert child.stdout is not None
            monitor = Monitor(spec, Path(folder), private_shm, tree, child.stdout.fileno())
            try:
                signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
                return monitor.run()
            except Abandoned:
                signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
                monitor.let_finish()
                raise
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
            tree.kill()
            if not private_shm and not spec.builds_users_objects:  # Theirs may be a cache.
                shm.remove_traced(folder)


def abandon(*_: object) -> None:
    raise Abandoned


if __name__ == "__main__":
    for number in _STOP_SIGNALS:
        signal.signal(number, abandon)
    with suppress(Abandoned, BrokenPipeError):
        if line := sys.stdin.readline():
            print("\n" + json.dumps(asdict(run(Spec(**json.loads(line))))), flush=True)
    os._exit(0)  # Every cell would pay for the interpreter's shutdown.
