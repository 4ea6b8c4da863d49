"""Show reproducers failing on the real releases that had the bug, and passing on later ones."""

import argparse

from ..plan import options
from . import run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags = {"--backend": ("B", "only this backend's proofs")}
    run.add_arguments(
        parser, flags | {f: options.WRITING[f] for f in ("--json", "--junit", "--html")}
    )
    parser.set_defaults(**{options.attribute("--prove"): True})


def main(arguments: argparse.Namespace) -> int:
    return run.main(arguments)
