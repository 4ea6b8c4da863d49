"""Merge results files, compare them with an earlier run, and write reports."""

import argparse
from pathlib import Path

from ..report import cells, changes, outputs, reading, shards, terminal
from ..run.results import Results
from ..usage import UsageError

_OUTPUTS = {
    "--html": "write one self-contained page",
    "--junit": "write JUnit XML",
    "--markdown": "write a summary with the matrix",
    "--json": "write the merged results",
}
_MOST_LINES = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="*", type=Path, metavar="RESULTS.json")
    parser.add_argument(
        "--expect",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="SHARD.json",
        help="more results files; one that is absent or unreadable is shown as missing",
    )
    parser.add_argument("--baseline", type=Path, metavar="OLD.json", help="show what has changed")
    for flag, text in _OUTPUTS.items():
        parser.add_argument(flag, type=Path, metavar="FILE", help=text)


def main(arguments: argparse.Namespace) -> int:
    if not arguments.results and not arguments.expect:
        raise UsageError("name a results file, as written by `loadercheck run --json FILE`")
    files = _files_to_write(arguments)
    results = _merged(arguments.results, arguments.expect)
    baseline = arguments.baseline
    changed = changes.between(reading.read(baseline), results) if baseline else None
    outputs.write_all(files, results, changed)
    _show(results, changed)
    return 0 if shards.is_green(results) else 1


def _files_to_write(arguments: argparse.Namespace) -> outputs.Files:
    files = [(flag, path) for flag in _OUTPUTS if (path := getattr(arguments, flag[2:]))]
    inputs = filter(None, [*arguments.results, *arguments.expect, arguments.baseline])
    outputs.require_free(files, inputs)
    for flag, path in files:
        # As in `report --html *.json`, where the first shard would become the page.
        if flag != "--json" and path.suffix == ".json" and path.exists():
            raise UsageError(f"{flag}: {path} looks like a results file; name another file")
    return files


def _merged(named: list[Path], expected: list[Path]) -> Results:
    found, absent = [], []
    for path in dict.fromkeys([*named, *expected]):
        try:
            found.append(reading.read(path))
        except UsageError as error:
            if path not in expected:
                raise
            absent.append(f"{path.stem}: {error}")
    return shards.merge(found, absent)


def _show(results: Results, changed: changes.Changes | None) -> None:
    everything = results["cells"]
    if everything:
        print(terminal.matrix(everything), end="\n\n")
    _list("Unexpected", cells.surprises(everything))
    _list("Incomplete", shards.gaps(results))
    _list("Since the locked releases", changes.since_locked(results))
    if changed:
        _list(f"Since the baseline: {changed.tally}", changed.lines() or ["nothing differs"])
    print(f"{terminal.tally(everything)}\n{shards.status(results)}")


def _list(title: str, lines: list[str]) -> None:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES:,} more; --html lists all"]
    if lines:
        print(title, *(f"  {cells.one_line(line)}" for line in lines), "", sep="\n")
