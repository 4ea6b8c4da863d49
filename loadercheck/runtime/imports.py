"""Finding what MODULE:NAME or FILE.py:NAME names, and telling a user's code from the rest."""

from __future__ import annotations

import importlib
import os
import re
import sys
from typing import Any

from ..verdicts import SetupError

_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_INSTALLED = re.compile(r"^<(?!string>|stdin>)|/lib(64)?/python3[\d.]*/|/(site|dist)-packages/")


def is_users(file: str) -> bool:
    return not (file.startswith(_OURS) or _INSTALLED.search(file))


def call_in(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    """`train.py:make("val", size=8)` as its target and its arguments. Raises ValueError."""
    if not (call := re.fullmatch(r"(.+?:[^\W\d][\w.]*)(\(.*\))", text, re.S)):
        return text, [], {}
    import ast

    try:
        node = ast.parse(f"function{call[2]}", mode="eval").body
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
            raise ValueError
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
        if not all(keyword.arg for keyword in node.keywords):
            raise ValueError
        return call[1], [ast.literal_eval(argument) for argument in node.args], keywords
    except (SyntaxError, ValueError, TypeError, RecursionError):
        example = 'such as ("train", batch_size=8)'
        raise ValueError(f"the arguments must be literals, {example}, not {call[2]}") from None


def find(target: str) -> Any:
    module, _, attributes = target.rpartition(":")
    if module.endswith(".py") and os.path.isfile(module):
        # As `python FILE` does. A spawned worker can then import it by name as well.
        folder, module = os.path.split(os.path.abspath(module[: -len(".py")]))
        sys.path.insert(0, folder)
    found: Any = importlib.import_module(module)
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            raise SetupError(f"{module} has no {attributes!r}{_suggestion(attribute, found)}")
        found = getattr(found, attribute)
    return found


def resolve(target: str) -> Any:
    found = find(target)
    if not callable(found):
        raise SetupError(f"{target} is not callable: it is of type {type(found).__name__}")
    return found


def _suggestion(name: str, owner: Any) -> str:
    import difflib

    near = difflib.get_close_matches(name, dir(owner), n=1)
    return f"; did you mean {near[0]!r}?" if near else ""
