"""Rewrite the lock files of the named backends, or of all: `python tools/lock.py [BACKEND ...]`.

Versions that are already locked stay. Delete a lock file first to move everything in it.
"""

import json
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from loadercheck.environments import build, pythons
from loadercheck.plan import backends, catalogue, recipes


def lock(environment: str) -> None:
    entries = catalogue.find()
    everyone = [backends.load(name, entries) for name in backends.names()]
    users = [backend for backend in everyone if backend.environment == environment]
    if not users or not users[0].setups[0].python:
        return
    releases = {()} | {
        tuple(pin for pin in pins if pin[0] not in needs)
        for backend in users
        for proof in backend.proofs
        for needs in [set(map(build.name_of, entries[proof.reproducer].reproducer.needs))]
        for pins in (*proof.fails_on, *proof.passes_on)
    }
    lines = ["# Written by tools/lock.py: the default environment, and each that a proof uses."]
    default: list[str] = []
    for pins in sorted(releases):
        recipe = recipes.for_backend(users[0], (), pins, newest=False)
        recipe = replace(recipe, locked=recipe.locked or tuple(default))
        assert recipe.python is not None
        with tempfile.TemporaryDirectory() as folder:
            text = build.resolve(recipe, pythons.find(recipe.python), Path(folder)).read_text()
        # A local label such as +cpu belongs to one index.
        locked = [re.sub(r"\+.*", "", line) for line in text.split()]
        default = default or locked
        lines.append(f'"{recipes.lock_key(pins)}" = {json.dumps(locked)}')
    recipes.lock_file(users[0]).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or backends.names():
        lock(name)
