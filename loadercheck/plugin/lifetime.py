"""However the run is stopped, its xdist workers stop too, and with them their cells."""

import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import psutil
import pytest

from ..supervisor.launch import dismiss


class Lifetime:
    def __init__(self, config: pytest.Config) -> None:
        self.local_workers: list[psutil.Process] = []
        config.add_cleanup(dismiss)
        if sys.platform == "linux" and getattr(config, "workerinput", {}).get("loadercheck_local"):
            from ..runtime.lifetime import die_with_parent

            die_with_parent()
        if threading.current_thread() is threading.main_thread():
            # As Ctrl-C, so that the cells that have finished are still reported.
            earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
            config.add_cleanup(lambda: _restore(earlier))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        node.workerinput["loadercheck_local"] = local = bool(spec.popen and not spec.via)
        if local:
            pid = node.gateway.remote_exec("import os; channel.send(os.getpid())").receive()
            self.local_workers.append(psutil.Process(pid))

    def pytest_keyboard_interrupt(self) -> None:
        # Left alone, xdist waits for each to finish its cell. A background job ignores SIGINT.
        for worker in self.local_workers:
            with suppress(psutil.Error):
                worker.terminate()


def _restore(handler: Any) -> None:
    signal.signal(signal.SIGTERM, handler or signal.SIG_DFL)
