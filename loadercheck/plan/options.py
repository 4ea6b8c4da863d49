"""The options that `loadercheck run` and pytest share."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from ..declare import START_METHODS
from ..usage import UsageError, unknown

Pins = tuple[tuple[str, str], ...]
MOST_WORKERS, MOST_RANKS = 256, 64
NIGHTLY_WORKERS = (0, 1, 2, 4, 8)

# Flag: (metavar, help). One without a metavar is a switch; the others may be repeated.
SELECTING = {
    "--backend": (
        "B",
        "a backend, 'all', or MODULE:CALLABLE (default: reference, faulty, pool, executor)",
    ),
    "--pin": ("PACKAGE==VERSION", "use this release in the backend's environment"),
    "--newest": ("", "use the newest release of each backend's library"),
    "--workers": ("0,2", "worker counts (default: 0,2)"),
    "--start-method": ("fork,spawn", "start methods, or 'all' (default: the backend's own)"),
    "--variant": ("NAME", "in scenarios, only these variants, or 'none' (default: all)"),
    "--nightly": ("", "the nightly run's choice of worker counts and start methods"),
    "--cold": ("", "start each cell in a new interpreter, and fork none from a template"),
    "--dataset": ("MODULE:CALLABLE", "diagnose this dataset or loader; FILE.py:NAME works too"),
    "--ranks": ("N", "with --dataset: also build and check it on this many ranks"),
    "--python": ("PATH", "run in this Python, with its packages: your own, or a working copy"),
    "--seed": ("N", "the seed that backends and PYTHONHASHSEED get (default: 0)"),
    "--expectations": ("FILE", "your own known failures"),
    "--reproducers": ("FOLDER", "your own reproducers, to run beside the corpus"),
}
WRITING = {
    "--json": ("FILE", "write the results"),
    "--junit": ("FILE", "write the results as JUnit XML"),
    "--html": ("FILE", "write the results as one page"),
    "--write-expectations": ("FILE", "write this run's failures as known ones, for review"),
}


@dataclass(frozen=True)
class Request:
    names: tuple[str, ...] = ()
    prove: bool = False
    backends: tuple[str, ...] = ()
    pins: Pins = ()
    newest: bool = False
    workers: tuple[int, ...] = (0, 2)
    start_methods: tuple[str, ...] = ()
    dataset: str = ""
    ranks: int = 0
    python: str = ""
    seed: int = 0
    expectations: tuple[Path, ...] = ()
    folders: tuple[Path, ...] = ()
    nightly: bool = False
    cold: bool = False
    variants: tuple[str, ...] = ()


def attribute(flag: str) -> str:
    """Where argparse keeps a flag's values, clear of other pytest plugins."""
    return "loadercheck_" + flag.lstrip("-").replace("-", "_")


def add_to(add_argument: Any, flags: dict[str, tuple[str, str]]) -> None:
    for flag, (metavar, text) in flags.items():
        kind = {"action": "append", "metavar": metavar} if metavar else {"action": "store_true"}
        add_argument(flag, dest=attribute(flag), default=None, help=text, **kind)


def given(options: object, flag: str) -> list[str]:
    return getattr(options, attribute(flag), None) or []


def parse(options: object) -> Request:
    def listed(flag: str) -> tuple[str, ...]:
        parts = (part.strip() for text in given(options, flag) for part in text.split(","))
        return tuple(dict.fromkeys(parts))

    for method in listed("--start-method"):
        if method not in (*START_METHODS, "threads", "all"):
            raise UsageError(unknown("start method", method, (*START_METHODS, "threads", "all")))
    for folder in given(options, "--reproducers"):
        if not Path(folder).is_dir():
            raise UsageError(f"--reproducers: {folder} is not a folder")
    workers = (_number("--workers", text, MOST_WORKERS) for text in listed("--workers"))
    folders = (Path(text).resolve() for text in given(options, "--reproducers"))
    nightly = bool(given(options, "--nightly"))
    if nightly and given(options, "--dataset"):
        raise UsageError("--nightly chooses among the corpus, so it does not go with --dataset")
    return Request(
        names=tuple(dict.fromkeys(given(options, "--reproducer"))),
        prove=bool(given(options, "--prove")),
        backends=listed("--backend"),
        pins=parse_pins(given(options, "--pin")),
        newest=bool(given(options, "--newest")),
        workers=tuple(dict.fromkeys(workers)) or (NIGHTLY_WORKERS if nightly else Request.workers),
        start_methods=listed("--start-method") or ("all",) * nightly,
        dataset=["", *given(options, "--dataset")][-1],
        ranks=_ranks(options),
        python=_python(options),
        seed=_number("--seed", ["0", *given(options, "--seed")][-1], 2**31 - 1),
        expectations=tuple(map(Path, given(options, "--expectations"))),
        folders=tuple(dict.fromkeys(folders)),
        nightly=nightly,
        variants=listed("--variant"),
        cold=bool(given(options, "--cold")),
    )


def _ranks(options: object) -> int:
    texts = given(options, "--ranks")
    if texts and not given(options, "--dataset"):
        raise UsageError("--ranks goes with --dataset")
    return _number("--ranks", texts[-1], MOST_RANKS, least=1) if texts else 0


def _python(options: object) -> str:
    text = ["", *given(options, "--python")][-1]
    found = text and shutil.which(os.path.join(text, "bin/python") if os.path.isdir(text) else text)
    if found is None:
        raise UsageError(f"--python: {text} is not a program or an environment's folder")
    return found and os.path.abspath(found)  # Not resolved: a link is what makes an environment.


def _number(flag: str, text: str, most: int, least: int = 0) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text) or not least <= int(text) <= most:
        raise UsageError(f"{flag} takes whole numbers from {least} to {most}, not {text!r}")
    return int(text)


def parse_pins(texts: Iterable[str]) -> Pins:
    pins: dict[str, str] = {}
    for text in texts:
        match = re.fullmatch(r"\s*([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)\s*==\s*(\S+)\s*", text)
        try:
            version = str(Version(match[2] if match else ""))
        except InvalidVersion:
            raise UsageError(f"a pin is written PACKAGE==VERSION, not {text!r}") from None
        assert match is not None
        name = canonicalize_name(match[1])
        if pins.setdefault(name, version) != version:
            raise UsageError(f"{name} is pinned to both {pins[name]} and {version}")
    return tuple(sorted(pins.items()))


def spell(pins: Pins) -> tuple[str, ...]:
    return tuple(f"{name}=={version}" for name, version in pins)
