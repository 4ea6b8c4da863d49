"""Reading a results file, which may be cut, foreign, or hold only the required fields."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypedDict, cast, get_args, get_origin, is_typeddict

from ..run.results import FORMAT, CellResult, Results, Run
from ..usage import UsageError, read_bounded
from ..verdicts import VERDICTS

_MOST_BYTES = 512 << 20
REQUIRED = (
    *("reproducer", "backend", "versions", "workers", "start_method"),
    *("verdict", "expected", "detail", "seconds", "peak_bytes"),
)


class _Series(TypedDict):
    process: str
    signal: str
    values: list[float]


class _FailedScenario(TypedDict):
    verdict: str
    complaint: str


class _Finding(TypedDict):
    verdict: str
    kind: str
    text: str


_CELL = CellResult.__annotations__ | {
    "findings": list[_Finding],
    "series": list[_Series],
    "failed_scenarios": list[_FailedScenario],
}


def read(path: Path) -> Results:
    """The file's results, with an empty value for each optional field that it lacks."""
    found = _parse(path)
    if not isinstance(found, dict) or type(found.get("format")) is not int:
        raise UsageError(f"{path} is not a loadercheck results file: it has no format number")
    if found["format"] != FORMAT:
        advice = ": upgrade loadercheck" * (found["format"] > FORMAT)
        raise UsageError(
            f"{path} has format {found['format']}, and this version reads format {FORMAT}{advice}"
        )
    if not isinstance(found.get("cells"), list):
        raise UsageError(f"{path} is not a loadercheck results file: it has no list of cells")
    run = _complete(found.get("run", {}), Run.__annotations__, f"{path}: run")
    cells = [_cell(one, f"{path}: cell {n}") for n, one in enumerate(found["cells"], 1)]
    return Results(format=FORMAT, run=cast(Run, run), cells=cells)


def _parse(path: Path) -> object:
    data = read_bounded(path, _MOST_BYTES)
    if not data.strip():
        raise UsageError(f"{path} is empty")
    try:
        return json.loads(data)  # From bytes, it detects UTF-16 and a byte-order mark.
    except MemoryError:
        raise UsageError(f"{path} does not fit in memory: report fewer cells at once") from None
    except (ValueError, RecursionError) as error:
        what = "is cut short or damaged" if data.lstrip()[:1] == b"{" else "is not a results file"
        raise UsageError(f"{path} {what}: it is not valid JSON ({error})") from None


def _cell(found: Any, place: str) -> CellResult:
    cell = _complete(found, _CELL, place)
    if lacking := [name for name in REQUIRED if name not in found]:
        raise UsageError(f"{place} has no {', '.join(lacking)}")
    for name in ("verdict", "expected"):
        if cell[name] not in VERDICTS:
            raise UsageError(f"{place}: {name} is {cell[name][:40]!r}, which is not a verdict")
    agrees = cell["verdict"] == cell["expected"] != "setup-error"
    cell["as_expected"] = agrees and found.get("as_expected") is not False
    if "headline" not in found:
        cell["headline"] = cell["detail"].partition("\n")[0][:300]
    return cast(CellResult, cell)


def _complete(found: object, hints: dict[str, Any], place: str) -> dict[str, Any]:
    if not isinstance(found, dict):
        raise UsageError(f"{place} is not a JSON object")
    whole = dict(found)
    for name, hint in hints.items():
        if found.get(name) is None:
            whole[name] = None if isinstance(hint, UnionType) else hint()
        elif not _test_for(hint)(found[name]):
            raise UsageError(f"{place}: {name} cannot be {json.dumps(found[name])[:40]}")
    return whole


@cache
def _test_for(hint: Any) -> Callable[[Any], bool]:
    """Whether a value from JSON has this type. Built once, as a file holds millions of values."""
    if hint in (int, float):
        kinds = (int, hint)
        # NaN fails the comparison too. The page's JSON cannot hold it.
        return lambda value: type(value) in kinds and abs(value) < 2**63
    if hint in (str, bool, NoneType):
        return lambda value: type(value) is hint
    if is_typeddict(hint):
        fields = {name: _test_for(one) for name, one in hint.__annotations__.items()}
        return lambda value: (
            type(value) is dict and all(test(value.get(name)) for name, test in fields.items())
        )
    origin, tests = get_origin(hint), [_test_for(one) for one in get_args(hint)]
    if origin is list:
        return lambda value: type(value) is list and all(map(tests[0], value))
    if origin is dict:
        return lambda value: type(value) is dict and all(map(tests[1], value.values()))
    if origin is tuple:
        first, second = tests
        return lambda value: (
            type(value) is list and len(value) == 2 and first(value[0]) and second(value[1])
        )
    if origin is UnionType:
        return lambda value: any(test(value) for test in tests)
    raise TypeError(f"the results format has no {hint}")
