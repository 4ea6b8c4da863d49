"""Templates, ranks and leak measurements hide older objects from the garbage collector."""

import gc
import os

from ..runtime import procfs, shm

# What torch remembers of each shared batch, and a progress bar. Most cells on torch leave one.
_HARMLESS = ("StorageWeakRef", "tqdm")


def unfreeze_if_anything_is_left() -> None:
    """The last exit handler. What a frozen cycle holds, as a module's globals, is never finalized.

    To collect all of a framework takes longer than most cells, so it needs a reason.
    """
    pid = os.getpid()
    kinds = set(map(type, gc.get_objects())) if gc.get_freeze_count() else ()
    if (
        any(hasattr(kind, "__del__") and kind.__name__ not in _HARMLESS for kind in kinds)
        or len(procfs.threads(pid)) > 1
        or procfs.descendants(pid)
        or shm.own_files()
    ):
        gc.unfreeze()
