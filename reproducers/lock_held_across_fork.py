"""A worker can use a library that another thread was inside when the worker was forked.

The child inherits the library's lock, and not the thread that would release it. No loader can
fix that, short of not forking. h5py did, by taking its lock around every fork.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.hdf5 import Rows, thread_inside_h5py


@reproducer(
    report=(
        "https://github.com/h5py/h5py/issues/2584",
        "https://github.com/pola-rs/polars/issues/17526",
    ),
    kind="sharing",
    min_workers=1,
    start_methods="fork",
    needs="h5py==3.14.0",
    timeout=30,
    memory="150 MiB",
    remedy="Upgrade h5py to 3.14 or later, or start workers by spawn or forkserver.",
)
def lock_held_across_fork(backend: Backend) -> None:
    dataset = Rows(16)
    with thread_inside_h5py(dataset):
        assert_each_once(backend.loader(dataset, batch_size=4), dataset)
