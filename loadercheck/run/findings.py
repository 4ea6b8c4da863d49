"""Completes a finding with what only text can tell: an error's type, message and frames.

A traceback or a stack may come from any process of a cell, and is all that we get from most.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from ..verdicts import FAILURES, FindingData

_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n((?:[ \t].*\n)+)([\w.<>]+):? ?(.*)")
_FRAME = re.compile(r'File "(.*)", line \d+,? in (.*)')
_ERROR_LINE = re.compile(r"\b\w*(?:Error|Exception|Interrupt): .*")
_HARNESS = re.compile(r"^<frozen|/loadercheck/(child|declare|backend\.py)|/(fixtures|reproducers)/")
_NO_LIBRARY = re.compile(r"/lib(64)?/python[\d.]+/(?!\w+-packages/)|/loaders/backends/")
_PRINTED = "an error was only printed"
_MOST_CHARACTERS, _MOST_FRAMES, _MOST_PRINTED = 400, 20, 10


def of_failure(verdict: str, text: str, reported: Sequence[FindingData] = ()) -> list[FindingData]:
    """text: the diagnosis, or a scenario's complaint. reported: what the rule itself said."""
    if verdict not in FAILURES:
        return []
    reason, _, output = text.partition("\n\nOutput:\n")
    headline = reason.partition("\n")[0][:_MOST_CHARACTERS]
    kind, facts = _read(verdict, headline, reason, output)
    if not reported:
        return [FindingData(verdict=verdict, kind=kind, text=headline, facts=facts, amounts={})]
    if kind != "exception":
        return list(reported)
    return [{**finding, "facts": facts | finding["facts"]} for finding in reported]


def _read(verdict: str, headline: str, reason: str, output: str) -> tuple[str, dict[str, Any]]:
    if verdict == "hang":
        return "stall", _stall(headline, reason, output)
    # An exception group draws a margin beside the tracebacks of its members.
    tracebacks = _TRACEBACK.findall(re.sub(r"(?m)^ +\| ", "", reason))
    if verdict != "error" or not tracebacks:
        return "other", {"message": headline}
    # A worker's own traceback comes last in the caller's. Of printed errors the first is the cause.
    printed = headline.startswith(_PRINTED)
    body, error, message = tracebacks[0 if printed else -1]
    facts = {"error": error.rpartition(".")[2], "message": message[:_MOST_CHARACTERS]}
    return "printed" if printed else "exception", facts | _frames(_FRAME.findall(body)[::-1])


def _stall(headline: str, reason: str, output: str) -> dict[str, Any]:
    """Where the first process's main thread stood, where the others did, and what was printed."""
    # A rank that has finished has no stack.
    processes = re.finditer(r"\nProcess \d+ \(.*?(?=\n\nProcess |\Z)", reason, re.S)
    process = next((found for found in processes if "most recent call" in found[0]), None)
    thread = process[0].rpartition("(most recent call first)")[2] if process else ""
    facts = _frames(_FRAME.findall(thread), spinning=headline.startswith("timeout"))
    others = _FRAME.findall(reason[process.end() :]) if process else []
    if waiting := dict.fromkeys(_name(frame) for frame in others if _is_librarys(frame)):
        facts["elsewhere"] = list(waiting)[:_MOST_FRAMES]
    facts["during"] = "exit" if "at interpreter exit" in headline else "run"
    if "Garbage-collecting" in thread:
        facts["collecting"] = True
    if errors := dict.fromkeys(line[:_MOST_CHARACTERS] for line in _ERROR_LINE.findall(output)):
        facts["printed"] = list(errors)[:_MOST_PRINTED]
    if left := re.search(r"^rank \d+ left before step (\d+)", reason, re.M):
        facts["left_before_step"] = int(left[1])
    return facts


def _frames(stack: list[tuple[str, str]], spinning: bool = False) -> dict[str, Any]:
    """`frames`, innermost first, and of them the `frame` that best tells this failure from others.

    That is the library's innermost. Python's own frames are the same for most failures, and a
    busy loop's inner ones change from run to run.
    """
    outside = [frame for frame in stack if not _HARNESS.search(frame[0])]
    library = [frame for frame in outside if _is_librarys(frame)]
    telling = library or [frame for frame in outside if "threading.py" not in frame[0]] or stack
    if not telling:
        return {}
    best = _name(telling[-1 if spinning else 0])
    names = list(dict.fromkeys(map(_name, outside)))[:_MOST_FRAMES]
    return {"frame": best, "frames": list(dict.fromkeys([*names, best]))}


def _is_librarys(frame: tuple[str, str]) -> bool:
    return not (_HARNESS.search(frame[0]) or _NO_LIBRARY.search(frame[0]))


def _name(frame: tuple[str, str]) -> str:
    return f"{PurePath(frame[0]).name}:{frame[1]}"
