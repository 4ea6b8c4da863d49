"""A regression suite and reproducer corpus for machine-learning data loaders."""

from .backend import Backend, DataLoaderBackend
from .declare import reproducer, twin
from .variants import variant
from .verdicts import Leak, Orphan, Unsupported, WrongData, WrongError

__version__ = "0.2.0"

__all__ = [
    "Backend",
    "DataLoaderBackend",
    "Leak",
    "Orphan",
    "Unsupported",
    "WrongData",
    "WrongError",
    "reproducer",
    "twin",
    "variant",
]
