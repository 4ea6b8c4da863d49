"""A sample of the wrong shape is an error, or arrives as it is. It is never stretched to fit.

Writing samples into a batch that was allocated beforehand broadcasts a single value over a row.
"""

import numpy as np

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import as_array, wrong_count
from loadercheck.fixtures.datasets import Array
from loadercheck.fixtures.faults import Failing, loader_of


def one_value() -> Array:
    return np.array([21.0])


@reproducer(kind="batches", timeout=20, memory="100 MiB")
def mismatched_sample_broadcast(backend: Backend) -> None:
    dataset = Failing(one_value)
    loader = loader_of(backend, dataset)
    try:
        rows = [as_array(row).tolist() for batch in loader for row in batch]
    except Exception:
        if not dataset.reached.is_set():
            raise
        return
    if [21.0] * dataset.width in rows:
        raise WrongData(f"corrupt sample 21: [21.0] was broadcast to {dataset.width} values")
    if len(rows) != len(dataset):
        text = f"the epoch ended with no error after {len(rows)} of 64 samples"
        raise wrong_count(text, len(rows), len(dataset), kind="error_swallowed")
    if [21.0] not in rows:
        raise WrongData("corrupt sample 21: [21.0] was changed to fit")
