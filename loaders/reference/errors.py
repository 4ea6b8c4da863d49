"""Bring a worker's exception to the caller with its type, message and traceback."""

from __future__ import annotations

import pickle
import traceback
from contextlib import suppress
from typing import Any, NamedTuple


class WorkerTraceback(Exception):
    """The `__cause__` of an exception from a worker. Its text is the traceback there."""


class UnreadableBatch(RuntimeError):
    """A batch pickled in its worker, but does not unpickle here."""


class Report(NamedTuple):
    """An exception, in parts that are sure to pickle and that can fail to load one by one."""

    whole: bytes | None
    lineage: list[tuple[str, str, bytes | None]]  # Module, name and pickle of each class.
    args: bytes | None
    attributes: dict[str, bytes | None]
    message: str
    traceback: str


def add_note(error: BaseException, note: str) -> None:
    """Do what `error.add_note` does from Python 3.11 on: add to it, but not to its message."""
    notes = vars(error).setdefault("__notes__", [])
    if note not in notes:
        notes.append(note)


def explain(error: BaseException, note: str) -> None:
    """Say where the user's code raised. A StopIteration would pass for the end of the epoch."""
    add_note(error, note)
    if isinstance(error, StopIteration):
        message = f"{error!r} was raised {note}; this is not the end of the data"
        raise RuntimeError(message) from error


class Courier:
    """Packs an exception in the worker and unpacks it in the parent."""

    def pack(self, error: BaseException, origin: str) -> Any:
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        notes = [note for note in getattr(error, "__notes__", ()) if note not in text]
        return Report(
            whole=_dump(error),
            lineage=[(c.__module__, c.__qualname__, _dump(c)) for c in type(error).__mro__],
            args=_dump(error.args),
            attributes={name: _dump(value) for name, value in vars(error).items()},
            message=message_of(error),
            traceback="\n".join([f"in {origin}", text.rstrip(), *notes]),
        )

    def unpack(self, report: Any) -> BaseException:
        error = _rebuild(report)
        if isinstance(error, (StopIteration, SystemExit)):
            # Raised as they are, these would end the caller's loop or program without a word.
            error = RuntimeError(f"a worker raised {error!r}")
        for name, pickled in report.attributes.items():
            if name not in vars(error):
                vars(error)[name] = _load(pickled)
        BaseException.__setattr__(error, "__cause__", WorkerTraceback(report.traceback))
        return error


def _rebuild(report: Report) -> BaseException:
    module, name, _ = report.lineage[0]
    whole = _load(report.whole)
    same_type = isinstance(whole, BaseException) and type(whole).__qualname__ == name
    if same_type and message_of(whole) == report.message:
        return whole  # type: ignore[no-any-return]
    # Pickle calls the constructor with `args`, which suits few constructors of one's own.
    for depth, entry in enumerate(report.lineage):
        with suppress(Exception):
            kind = _load(entry[2]) or _local_class(*entry[:2])
            if depth == 0:
                error = _instance(kind, report)
                if message_of(error) == report.message:
                    return error
            body = {"__module__": module, "__qualname__": name, "__str__": lambda _: report.message}
            return _instance(type(name.rpartition(".")[2], (kind,), body), report)
    return RuntimeError(f"{name}: {report.message}")


def _instance(kind: type[BaseException], report: Report) -> BaseException:
    builtin = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    error: BaseException = builtin.__new__(kind)  # type: ignore[call-overload]
    BaseException.__init__(error, *(_load(report.args) or (report.message,)))
    vars(error).update({name: _load(value) for name, value in report.attributes.items()})
    return error


def _local_class(module: str, name: str) -> type[BaseException]:
    """Find a class that was defined inside a function, where pickle cannot look."""
    matches, unvisited = set(), [BaseException]
    while unvisited:
        kind = unvisited.pop()
        unvisited += type.__subclasses__(kind)
        if (kind.__module__, kind.__qualname__) == (module, name):
            matches.add(kind)
    if len(matches) > 1:  # The function ran more than once. Be caught as any of them.
        body = {"__module__": module, "__qualname__": name}
        leaves = tuple(kind for kind in matches if not matches & set(kind.__mro__[1:]))
        return leaves[0] if len(leaves) == 1 else type(name.rpartition(".")[2], leaves, body)
    return matches.pop()


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<str() failed>"


def _dump(value: object) -> bytes | None:
    try:
        return pickle.dumps(value)
    except Exception:
        return None


def _load(pickled: bytes | None) -> Any:
    try:
        return None if pickled is None else pickle.loads(pickled)
    except Exception:
        return None
