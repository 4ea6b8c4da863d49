"""What an adapter does beyond calling its library."""

import numpy as np
import pytest

from loadercheck.loaders.backends.pool import PoolLoader


@pytest.mark.timeout(60)
def test_leaving_a_pool_while_its_workers_are_sending_does_not_deadlock():
    # A batch is far larger than a pipe, so some worker nearly always holds the lock.
    loader = PoolLoader([np.zeros(1 << 16)] * 64, batch_size=4, num_workers=2)
    for _ in range(20):
        assert next(iter(loader)).shape == (4, 1 << 16)
