"""The host's side: start a supervisor and wait for its record."""

import atexit
import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from ..runtime import cell
from .record import Record, Spec

BOOT = str(Path(__file__).parents[1] / "child" / "boot")
_RECORD_BEGINS = b'{"ending": '

# The supervisor that waits for its next cell, under all that its cells must have in common. There
# is one at most, since a framework's template takes hundreds of MiB.
_waiting: dict[str, subprocess.Popen[bytes]] = {}


def supervise(spec: Spec) -> Record:
    return record_of(start(spec))


def supervise_next(spec: Spec, template: str = "") -> Record:
    """Run one of many cells, and keep its supervisor for the next. Not for several threads.

    template: an adapter. The cell is forked from a process that has imported it.
    """
    key = repr((spec.isolate_shm, os.getenv("TMPDIR")))
    if template:
        key += repr((template, spec.settings["start_method"], spec.python, spec.variables))
    spec = replace(spec, settings=spec.settings | {"template": template})
    record = Record()
    try:
        if key in _waiting:
            _send(_waiting[key], spec)
        else:
            dismiss()
            _waiting[key] = start(spec)
        record = _receive(_waiting[key])
    finally:
        if record.ending == "lost":
            dismiss()
    return record


@atexit.register
def dismiss() -> None:
    """End the supervisor that waits, and with it any template."""
    while _waiting:
        _end(_waiting.popitem()[1])


def start(spec: Spec) -> subprocess.Popen[bytes]:
    variables = {name: value for name, value in os.environ.items() if name != cell.VARIABLE}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [BOOT, os.getenv("PYTHONPATH")]))
    for name in ("PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE"):
        variables[name] = spec.variables.get(name, "")
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "loadercheck.supervisor"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=variables,
        start_new_session=True,  # Ctrl-C is for pytest. The supervisor has work to do after it.
    )
    _send(process, spec)
    return process


def record_of(process: subprocess.Popen[bytes]) -> Record:
    try:
        return _receive(process)
    finally:
        _end(process)


def _send(process: subprocess.Popen[bytes], spec: Spec) -> None:
    assert process.stdin is not None
    with suppress(BrokenPipeError):  # It has died, and there will be no record.
        process.stdin.write(json.dumps(asdict(spec)).encode() + b"\n")
        process.stdin.flush()


def _receive(process: subprocess.Popen[bytes]) -> Record:
    assert process.stdout is not None
    printed = []
    for line in process.stdout:
        if line.startswith(_RECORD_BEGINS) and line.endswith(b"\n"):
            return Record(**json.loads(line))
        printed.append(line)
    return Record(exit_status=process.wait(), output=b"".join(printed).decode(errors="replace"))


def _end(process: subprocess.Popen[bytes]) -> None:
    """The end of its input tells the supervisor to clean up. Our death would say the same."""
    assert process.stdin is not None
    assert process.stdout is not None
    process.stdout.close()
    with suppress(BrokenPipeError):
        process.stdin.close()
    process.wait()
