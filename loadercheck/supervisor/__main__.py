"""Reads a spec, runs the cell, leaves nothing behind, and prints the record."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..runtime import cell, shm
from . import linux
from .record import Record, Spec
from .tree import Tree
from .watch import Abandoned, Watch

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
    if spec.command:
        streams = dict(zip(("stdin", "stdout", "stderr"), spec.streams, strict=True))
        return _start(spec.command, env=variables, cwd=spec.cwd, **streams)
    variables["TMPDIR"] = temporary_folder(folder)
    if spec.cwd is None:
        variables["HOME"] = str(folder / "home")
        (folder / "home").mkdir()
    return _start(
        [spec.python, "-m", "loadercheck.child"],
        env=variables,
        cwd=spec.cwd or folder / "home",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def _start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    def prepare() -> None:
        linux.die_with_parent()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)

    return subprocess.Popen(command, start_new_session=True, preexec_fn=prepare, **options)


def run(spec: Spec) -> Record:
    linux.adopt_orphans()
    private_shm = spec.isolate_shm and linux.isolate_shm()
    with tempfile.TemporaryDirectory(prefix="lc-", ignore_cleanup_errors=True) as folder:
        # Held back until there is a watch to act on them: a job may want them passed on.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        child = start_child(spec, Path(folder), private_shm)
        child.returncode = 0  # The tree takes its exit status, so Popen must not.
        tree = Tree(child.pid)
        try:
            watch: Watch
            if child.stdout is None:
                from .command import CommandWatch  # No cell is to pay for its imports.

                watch = CommandWatch(spec, Path(folder), tree)
            else:
                watch = Watch(spec, Path(folder), private_shm, tree, child.stdout.fileno())
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
            return watch.run()
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
            tree.kill()
            if not private_shm and not spec.command:  # A job may mean to keep its files.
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
