"""Diagnosing a user's own dataset or loader. docs/own-dataset.md describes it."""

from __future__ import annotations

from typing import Any, Callable

__all__ = ["check"]


def check(make_loader: Callable[[], Any], ranks: int = 1) -> str:
    """Run the checks of `loadercheck run --dataset`, as from a test. Returns the diagnosis.

    Raises AssertionError with the diagnosis if there is a problem, and ValueError if
    `make_loader()` cannot be built. It is called in other processes, so it has to be picklable
    by cloudpickle, as a lambda is.
    """
    __tracebackhide__ = True
    from .calling import diagnosed  # A cell imports this package too, and has only NumPy.

    status, said = diagnosed(make_loader, ranks)
    if status:
        raise (ValueError if status == 2 else AssertionError)(said)
    return said
