"""From whatever a reproducer raises to a verdict and its diagnosis."""

from __future__ import annotations

import traceback
from typing import Callable

from ..runtime import cell, evidence
from ..verdicts import Finding, Unsupported


def of_finding(finding: Finding) -> tuple[str, str]:
    if isinstance(finding, Unsupported):
        evidence.lacking(finding.lacks or (str(finding),))
    if finding.kind:
        cell.emit("finding", **finding.data())
    return finding.verdict, str(finding)


def of_call(function: Callable[[], object]) -> tuple[str, str]:
    try:
        function()
    except Finding as finding:
        return of_finding(finding)
    except BaseException as error:
        # A missing package is never a reproduction.
        verdict = "setup-error" if isinstance(error, ModuleNotFoundError) else "error"
        headline = "".join(traceback.format_exception_only(type(error), error)).splitlines()[0]
        return verdict, f"{headline}\n\n{traceback.format_exc()}"
    return "pass", ""
