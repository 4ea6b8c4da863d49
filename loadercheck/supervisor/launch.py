"""The host's side: start a supervisor and wait for its record."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from ..runtime import cell
from .record import Record, Spec

BOOT = str(Path(__file__).parents[1] / "child" / "boot")


def supervise(spec: Spec) -> Record:
    return record_of(start(spec))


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
    assert process.stdin is not None
    process.stdin.write(json.dumps(asdict(spec)).encode() + b"\n")
    process.stdin.flush()
    return process


def record_of(process: subprocess.Popen[bytes]) -> Record:
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        reply = process.stdout.read()
    finally:
        # The end of its input tells the supervisor to clean up. Our death would say the same.
        process.stdout.close()
        process.stdin.close()
        process.wait()
    try:
        return Record(**json.loads(reply.splitlines()[-1]))
    except (IndexError, ValueError):
        return Record(exit_status=process.returncode, output=reply.decode(errors="replace"))
