"""An iterator that has raised does not then end as if the epoch were complete.

Callers catch an error and ask for the next batch. They may get it, or another error. An iterator
that is a generator is finished by its first exception, and the rest of the data goes unseen.
"""

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.faults import Failing


def read_a_bad_file() -> None:
    raise ValueError("image 21 is truncated")


@reproducer(kind="samples", timeout=20, memory="100 MiB")
def epoch_ends_after_error(backend: Backend) -> None:
    dataset = Failing(read_a_bad_file)
    batches = iter(backend.loader(dataset, batch_size=4))
    delivered = errors = 0
    while errors < 2:
        try:
            delivered += len(samples_of([next(batches)]))
        except StopIteration:
            if not errors:
                raise Unsupported("the sample's error never reached the caller") from None
            if delivered < len(dataset) - 4:
                raise WrongData(
                    f"after an error the epoch ended quietly, at {delivered} of {len(dataset)}"
                ) from None
            return
        except Exception:
            if not dataset.reached.is_set():
                raise
            errors += 1
