"""A supervised child that stays up and answers questions. One that ends is replaced."""

import subprocess
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from ..runtime import mailbox
from ..supervisor.launch import record_of, start
from ..supervisor.record import Record, Spec


class Remote:
    def __init__(self, spec: Spec, function: str) -> None:
        self.spec, self.function = spec, function
        self.started = 0.0
        self._running: Future[Record] | None = None

    def ask(self, question: object) -> Any:
        """The answer, or the child's record if it ended without one."""
        running = self._running or self._start()
        mailbox.post(self._mailbox.name, mailbox.QUESTION, question)
        try:
            while not (answers := mailbox.collect(self._mailbox.name, mailbox.ANSWER)):
                if running.done():
                    return self.stop()
                time.sleep(0.001)
        except KeyboardInterrupt:
            self._supervisor.terminate()  # It ends the child, which may be busy for minutes.
            raise
        return answers[0]

    def stop(self) -> Record:
        running, self._running = self._running, None
        if running is None:
            return Record()
        with self._mailbox, self._thread:
            mailbox.post(self._mailbox.name, mailbox.QUESTION, None)
            return running.result()

    def _start(self) -> Future[Record]:
        self._mailbox, self._thread = tempfile.TemporaryDirectory(), ThreadPoolExecutor(1)
        own = {"function": self.function, "mailbox": self._mailbox.name, "evidence": []}
        spec = replace(self.spec, settings=self.spec.settings | own)
        self._supervisor: subprocess.Popen[bytes] = start(spec)
        self._running = self._thread.submit(record_of, self._supervisor)
        self.started = time.monotonic()
        return self._running
