"""Variants: the operators, options, samplers and classes that users add to a default pipeline."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Callable, Iterable, Mapping

from .runtime import cell
from .verdicts import SetupError, Unsupported

LACKING = "variant"  # As a feature that is missing: only the scenario is left out.


@dataclass(frozen=True)
class Variant:
    function: Callable[..., Any]
    stage: str
    model: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    alone: bool = False
    holds_resources: bool = False
    reorders: bool = False
    includes: tuple[Variant, ...] = ()

    @property
    def name(self) -> str:
        return self.function.__name__

    def apply(self, value: Any, context: Mapping[str, Any]) -> Any:
        names = list(inspect.signature(self.function).parameters)[1:]
        if missing := [name for name in names if name not in context]:
            raise SetupError(f"variant {self.name} takes {missing[0]}, which {self.stage} lacks")
        try:
            return self.function(value, **{name: context[name] for name in names})
        except (AttributeError, ImportError, TypeError) as error:
            if not self._names_what_is_not_there(error):
                raise
            # The locked release has everything that its variants name, so there it is a mistake.
            if not cell.settings().get("other_release"):
                raise SetupError(f"variant {self.name}: {type(error).__name__}: {error}") from error
            raise Unsupported(f"this release lacks {self.name}: {error}", lacks=LACKING) from None

    def _names_what_is_not_there(self, error: Exception) -> bool:
        """An error from further inside the library is the library's."""
        frames = inspect.trace(context=0)
        in_the_variant = frames[-1].filename == inspect.getfile(self.function)
        return (
            in_the_variant or "unexpected keyword" in str(error) or isinstance(error, ImportError)
        )


def variant(
    stage: str,
    *,
    model: str = "",
    settings: Mapping[str, Any] | None = None,
    without: Iterable[str] = (),
    alone: bool = False,
    holds_resources: bool = False,
    reorders: bool = False,
    includes: Iterable[Variant] = (),
) -> Callable[[Callable[..., Any]], Variant]:
    """Declare a function that takes the pipeline's value at `stage` and returns another.

        @variant("rows", model="twice")
        def repeat_twice(rows):
            return rows.repeat(2)

    stage: `dataset`, `options` or `loader`, which every backend has; `make_loader`, to replace
        that method; or one that the adapter passes to `self.vary`. Further parameters of the
        function get `backend`, and what the adapter offers there.
    model: how it changes which samples arrive, as a name in fixtures/scenarios/models.py.
    settings: fields of `Scenario` that it needs, each with a value or a tuple of allowed ones.
    without: rules that do not apply, as `fresh_draws` does not to a cache. Without `resumes`,
        no scenario saves it.
    alone: `explore` does not combine it with others.
    holds_resources: it starts threads or processes, or opens files, so it is checked for leaks.
    reorders: it is meant to change the order of the samples, or where batches end.
    includes: variants to apply with it, as of another stage. Only their functions count.
    """

    def declare(function: Callable[..., Any]) -> Variant:
        about = model, dict(settings or {}), tuple(without), alone, holds_resources, reorders
        return Variant(function, stage, *about, tuple(includes))

    return declare


def declared_by(adapter: type) -> dict[str, Variant]:
    """They are not inherited, since a subclass drives another library."""
    declared = vars(adapter).get("variants", ())
    if isinstance(declared, ModuleType):
        declared = [value for value in vars(declared).values() if isinstance(value, Variant)]
    for value in declared:
        if not isinstance(value, Variant):
            raise SetupError(f"{adapter.__name__}.variants holds {value!r}: give it @variant(...)")
    return {declaration.name: declaration for declaration in declared}
