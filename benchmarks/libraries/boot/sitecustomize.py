"""Runs in each process of a cell: imports the rewritten modules, and notes the lines they reach.

coverage.py's own tracer cannot do this. It writes its data at exit, and ranks and workers are
killed. It also allocates as it runs, which would change the verdicts on leaks.
"""

import builtins
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType

FOLDER = os.environ["LOADERCHECK_REWRITTEN"]
REWRITTEN = set(os.listdir(os.path.join(FOLDER, "code")))
_reached = bytearray(1 << 16)  # A forked process notes only what its parent had not reached.
_get_code = SourceFileLoader.get_code


def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    if fullname not in REWRITTEN:
        return _get_code(self, fullname)
    with open(os.path.join(FOLDER, "code", fullname), "rb") as file:
        code: CodeType = marshal.load(file)
    return code


def reach(number: int) -> None:
    if not _reached[number]:
        settings = sys.modules["loadercheck.runtime.cell"].settings()
        name = f"{settings.get('function', '').rpartition(':')[2]}-{settings['workers']}"
        with open(os.path.join(FOLDER, "lines", name), "ab", buffering=0) as log:
            log.write(number.to_bytes(2, "little"))
        _reached[number] = 1


SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]
vars(builtins)["__reach__"] = reach
