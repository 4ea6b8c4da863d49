"""Finding what MODULE:CALLABLE names."""

from __future__ import annotations

import importlib
from typing import Any

from ..verdicts import SetupError


def resolve(target: str) -> Any:
    module, _, attributes = target.partition(":")
    found: Any = importlib.import_module(module)
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            raise SetupError(f"{module} has no {attributes!r}{_suggestion(attribute, found)}")
        found = getattr(found, attribute)
    if not callable(found):
        raise SetupError(f"{target} is not callable: it is of type {type(found).__name__}")
    return found


def _suggestion(name: str, owner: Any) -> str:
    import difflib

    near = difflib.get_close_matches(name, dir(owner), n=1)
    return f"; did you mean {near[0]!r}?" if near else ""
