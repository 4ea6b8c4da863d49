"""Start a reproducer and its faulty twin."""

import argparse
import json
import keyword
import os
import re
import shlex
import textwrap
from pathlib import Path
from typing import Any

from loadercheck.fixtures.scenarios import Scenario

from ..declare import KINDS
from ..plan import catalogue
from ..usage import UsageError

# Until both are edited, the reproducer ends in `error` and the twin expects `wrong-data`.
_REPRODUCER = '''\
"""TODO: one sentence that says what a loader must do.

TODO: what went wrong in the report, and why.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered


@reproducer(
    report={url},
    kind="samples",
    min_workers=0,
    timeout=20,
    memory="100 MiB",
)
def {name}(backend: Backend) -> None:
    raise NotImplementedError("fill in {name}.py, then delete this line")
    dataset = Numbered(64)
    assert_each_once(backend.loader(dataset, batch_size=4), dataset)
'''
_SCENARIO = '''\
"""TODO: one sentence that says what a loader must do.

{words}.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.scenarios import {imports}, assert_rule


@reproducer(
    report={url},
    kind="{kind}",
    min_workers={min_workers},
    timeout=60,
    memory="1 GiB",
)
def {name}(backend: Backend) -> None:
    scenario = {scenario!r}
    assert_rule(backend, "{rule}", scenario)
'''
_TWIN = '''\
"""TODO: the root cause that this twin puts back."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class FaultyLoader(Loader):
    """TODO: override the one method that holds the fix, so that the fault is really there."""


@twin(verdict="wrong-data", signature="TODO: words from the diagnosis")
class Twin(Adapter):
    loader_class = FaultyLoader
'''
_NEXT = """\
Wrote {reproducer}
Wrote {twin}

Both are red until they are filled in. Next:
  1. In the reproducer, state the rule, do what the report did, and set its kind:
       {kinds}
  2. In the twin, put the root cause back, and declare its verdict and signature.
  3. Check that the reference passes and the twin fails as declared:
       {run} --backend reference --backend faulty
  4. Run it on pool and executor as well, and with --backend on the libraries that you can:
       {run}
     Those two have no ranks and no state. For such a bug, add --backend stateful.
     For each that fails, add a [[known]] entry to {known}.
CONTRIBUTING.md walks through an example."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the bug, in words such as lost_last_batch")
    parser.add_argument("--url", required=True, help="the report of the bug")
    parser.add_argument(
        "--reproducers", type=Path, metavar="FOLDER", help="write here, not into the checkout"
    )
    parser.add_argument("--scenario", metavar="JSON", help="a finding, as `explore` prints it")


def main(arguments: argparse.Namespace) -> int:
    name, url, private = arguments.name, arguments.url, arguments.reproducers
    _require_name(name)
    if not (re.fullmatch(r"https?://[^/\s]\S*", url) and url.isprintable()):
        raise UsageError(f"--url takes one address that starts with https://, not {url!r}")
    folder, twins = _private_folders(private) if private else _checkout_folders()
    if {"site-packages", "dist-packages"} & set(folder.parts):
        raise UsageError(f"{folder} is among installed packages: use a folder of your own")
    reproducer, twin = folder / f"{name}.py", twins / f"{name}.py"
    # A name is unique among the corpus, the dataset checks and the user's own reproducers.
    rivals = (folder, twins, catalogue.CORPUS, catalogue.DATASET_CHECKS)
    for path in (rival / f"{name}.py" for rival in rivals):
        if os.path.lexists(path):
            raise UsageError(f"{_near(path)} exists: choose another name; nothing was written")
    # For printable text, JSON's spelling of a string is also Python's.
    fields = {"name": name, "url": json.dumps(url, ensure_ascii=False)}
    source = _REPRODUCER.format_map(fields)
    if arguments.scenario is not None:
        source = _SCENARIO.format_map(fields | _scenario_fields(arguments.scenario))
    _create({reproducer: source, twin: _TWIN})
    run = ["loadercheck", "run", name]
    if private:
        run += ["--reproducers", str(private)]
    elif folder != catalogue.CORPUS:  # This command belongs to another copy of the corpus.
        run = ["pytest", _near(reproducer)]
    steps = _NEXT.format(
        reproducer=_near(reproducer),
        twin=_near(twin),
        kinds=", ".join(KINDS),
        run=shlex.join(run),
        known="your --expectations file" if private else "loaders/backends/BACKEND/backend.toml",
    )
    print(steps)
    return 0


def _scenario_fields(text: str) -> dict[str, Any]:
    try:
        values = json.loads(text)
        rule = values.pop("rule")
        scenario = Scenario.from_json(values)
        standing = catalogue.find()[f"scenario_{rule}"].reproducer
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise UsageError(f"--scenario takes the JSON that explore prints ({problem})") from None
    return {
        "rule": rule,
        "scenario": scenario,
        "words": textwrap.fill(str(scenario), 99),
        "imports": "Scenario, Step" if "Step(" in repr(scenario) else "Scenario",
        "kind": standing.kind,
        "min_workers": 1 if scenario.persistent or scenario.prefetch else standing.min_workers,
    }


def _require_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        raise UsageError(
            f"{name!r} cannot name a reproducer: use up to 60 lower-case letters, digits and "
            "underscores, and begin with a letter"
        )
    # Folders, and names that the new file imports.
    reserved = ("faulty", "reproducer", "assert_each_once", "assert_rule")
    hidden = not catalogue.is_reproducer(Path(f"{name}.py")) or name.endswith("_test")
    if keyword.iskeyword(name) or hidden or name in reserved:
        raise UsageError(f"{name!r} means something else to Python, pytest or loadercheck")


def _checkout_folders() -> tuple[Path, Path]:
    for root in (Path.cwd(), *Path.cwd().parents):
        if _is_checkout(root):
            return root / "reproducers", root / "loaders" / "faulty"
    raise UsageError(
        "this is not a checkout of loadercheck: go to one, or add --reproducers FOLDER"
    )


def _private_folders(given: Path) -> tuple[Path, Path]:
    folder = given.resolve()
    if folder.name == "reproducers" and _is_checkout(folder.parent):
        raise UsageError(f"{given} is the corpus itself: leave out --reproducers")
    return folder, folder / "faulty"


def _is_checkout(root: Path) -> bool:
    return all((root / part).is_dir() for part in ("loadercheck", "reproducers", "loaders/faulty"))


def _create(files: dict[Path, str]) -> None:
    """Both files or neither."""
    made: list[Path] = []
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                made.append(path)
                file.write(text)
    except OSError as error:
        for one in made:
            one.unlink()
        raise UsageError(f"cannot write {_near(path)}: {error.strerror}") from None


def _near(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
