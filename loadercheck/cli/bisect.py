"""Find the release of a package that fixed a bug, or brought it in."""

import argparse
import math
from dataclasses import replace

from packaging.version import Version

from ..environments import index
from ..environments.build import name_of
from ..plan import backends, catalogue, matrix, options, recipes
from ..plan.options import Request
from ..report import failures
from ..report.text import printable
from ..run import bisection, execute, preflight
from ..run.results import CellResult
from ..usage import UsageError, unknown
from ..verdicts import FAILURES
from . import watch

_FLAGS = ("--backend", "--pin", "--start-method", "--variant", "--seed", "--reproducers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="the reproducer, or else a command after --"
    )
    parser.add_argument("package", metavar="PACKAGE")
    parser.add_argument("--bad", metavar="VERSION", required=True, help="a release that fails")
    parser.add_argument("--good", metavar="VERSION", required=True, help="a release that passes")
    flags = {flag: options.SELECTING[flag] for flag in _FLAGS}
    flags["--backend"] = ("B", "the backend (default: one that has the package)")
    options.add_to(parser.add_argument, flags | {"--workers": ("N", "worker count (default: 2)")})
    watch.add_limits(parser)


def main(arguments: argparse.Namespace) -> int:
    (package, bad), (_, good) = (
        options.parse_pins([f"{arguments.package}=={end}"])[0]
        for end in (arguments.bad, arguments.good)
    )
    request = _request(arguments, package)
    releases = _releases(request, package, Version(bad), Version(good))
    steps = math.ceil(math.log2(len(releases) - 1))
    print(f"{len(releases) - 2} releases lie between {bad} and {good}: about {steps} to try")

    what = arguments.name or "the command"
    first = _attempt(arguments, request, package, releases[0])
    if first["verdict"] not in FAILURES:
        print(f"{package} {bad} was given as bad, and does not fail {what}")
        return 1
    last = _attempt(arguments, request, package, releases[-1])
    fixed = failures.between([(first, last)]).fixed if first["failed_scenarios"] else []
    followed = fixed[0][0] if fixed else None
    if followed and followed.scenario:  # The others may fail on every release.
        print(printable(f"following one scenario: {followed}"))
        request = replace(request, variants=followed.scenario.variants or ("none",))
    elif last["verdict"] != "pass":
        print(f"{package} {good} was given as good, and does not pass {what}")
        return 1
    skipped: list[Version] = []

    def is_bad(version: Version) -> bool | None:
        result = _attempt(arguments, request, package, version, followed)
        if not failures.was_judged(result, followed and followed.scenario):
            skipped.append(version)
            return None
        return failures.shows(result, followed) if followed else result["verdict"] != "pass"

    found = bisection.search(releases, is_bad)
    if skipped:
        print("stepped over, as they cannot be installed or run it:", *sorted(skipped))
    if between := releases[found.bad + 1 : found.good]:
        print("the change may be in any of:", *sorted(between))
    last_bad, first_good = releases[found.bad], releases[found.good]
    if last_bad < first_good:
        print(f"last bad: {package} {last_bad}\nfirst good: {package} {first_good}")
    else:
        print(f"last good: {package} {first_good}\nfirst bad: {package} {last_bad}")
    return 0


def _attempt(
    arguments: argparse.Namespace,
    request: Request,
    package: str,
    version: Version,
    followed: failures.Failure | None = None,
) -> CellResult:
    if arguments.command:
        print(f"Trying {package} {version}", flush=True)
        job = watch.watched(arguments, _pinned(request, package, version))
        seen, found = job.run()
        if seen.interrupted:
            raise KeyboardInterrupt
        result = job.result(seen, found)
    else:
        cell = matrix.plan(_pinned(request, package, version))[0]
        result = execute.execute(cell, execute.prepare(cell))
    said = result["verdict"]
    if followed and failures.was_judged(result, followed.scenario):
        said = "has that failure" if failures.shows(result, followed) else "is free of it"
    elif said != "pass":
        said += f"  {result['headline'][:160]}"
    print(printable(f"{package} {version}: {said}".strip()), flush=True)
    return result


def _request(arguments: argparse.Namespace, package: str) -> Request:
    if bool(arguments.name) == bool(arguments.command):
        raise UsageError("bisect takes a reproducer's name, or else a command after --")
    request = replace(options.parse(arguments), names=tuple(filter(None, [arguments.name])))
    if not options.given(arguments, "--workers"):
        request = replace(request, workers=(2,))
    if package in dict(request.pins):
        raise UsageError(f"{package} cannot be both pinned and bisected")
    if arguments.command:
        owners = [
            one
            for one in backends.names()
            if backends.load(one, catalogue.find()).package == package
        ]
        return replace(request, backends=request.backends or tuple(owners[:1]))
    return replace(request, backends=request.backends or (_backend_for(request, package),))


def _backend_for(request: Request, package: str) -> str:
    entries, name = catalogue.find(request.folders), request.names[0]
    candidates = [backends.load(one, entries) for one in backends.names()]
    cell = matrix.plan(replace(request, backends=("reference",), pins=()))[0]
    if cell.precomputed_verdict:
        raise UsageError(cell.precomputed_verdict[1])
    for backend in candidates:
        for proof in backend.proofs:
            if proof.reproducer == name and package in dict(proof.fails_on[0]):
                return backend.name
    owners = {one.package: one.name for one in reversed(candidates) if one.package}
    owners |= dict.fromkeys(map(name_of, cell.entry.reproducer.needs), "pool")
    if package not in owners:
        raise UsageError(f"{unknown('package', package, owners)}; or name a --backend that has it")
    return owners[package]


def _pinned(request: Request, package: str, version: Version) -> Request:
    return replace(request, pins=tuple(sorted([*request.pins, (package, str(version))])))


def _releases(request: Request, package: str, bad: Version, good: Version) -> list[Version]:
    """From the bad end to the good one, whichever is older."""
    if bad == good:
        raise UsageError("--bad and --good name the same release")
    if request.names and len(matrix.plan(_pinned(request, package, bad))) > 1:
        raise UsageError("bisect takes one backend, one worker count and one start method")
    backend = backends.load([*request.backends, "reference"][0], catalogue.find())
    pythons = recipes.pythons_of(backend)
    releases = index.releases(package, pythons)
    if not releases:
        raise UsageError(f"the index lists no release of {package}, or cannot be reached")
    for end in (bad, good):
        preflight.require_among(package, str(end), releases, pythons)
    low, high = sorted([bad, good])
    between = [one for one in releases if low < one < high and not one.is_prerelease]
    return sorted([low, *between, high], reverse=good < bad)
