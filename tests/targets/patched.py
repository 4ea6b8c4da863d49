"""The reproducers of CPython's races, with the adapter's workaround left in place."""

from loadercheck.reproducers import cancelled_after_worker_died as cancelled
from loadercheck.reproducers import terminated_while_sending as terminated


def terminated_while_sending(backend):
    backend.unpatched = lambda: backend
    terminated.terminated_while_sending(backend)


def cancelled_after_worker_died(backend):
    backend.unpatched = lambda: backend
    cancelled.cancelled_after_worker_died(backend)
