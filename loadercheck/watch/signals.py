"""Signals reach the job as they would have without us, and once.

The job stays in our process group, so it keeps the terminal. Ctrl-C, or a scheduler that signals
every process, then reaches it directly. A signal that is sent to our pid alone has to be passed on.
To tell the two apart we keep a witness: an idle process beside the job, which blocks every signal.
What reached the witness has reached the job too.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

# These are about the process that gets them.
_OUR_OWN = "KILL STOP CHLD PIPE XFSZ SEGV BUS FPE ILL TRAP SYS"
_RELAYED = signal.valid_signals() - {signal.Signals[f"SIG{name}"] for name in _OUR_OWN.split()}
_SUSPENDING = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
# A sender that goes from process to process may reach the witness this long after us, or before.
_SECONDS_AFTER, _SECONDS_BEFORE = 0.3, 3
# It has the job's name and arguments, so that a signal by name reaches both or neither.
_WITNESS = """
import os, signal, sys
try: open("/proc/self/comm", "w").write(os.path.basename(sys.argv[1]))
except OSError: pass
while request := os.read(0, 1):
    if request == b"g": os.setpgid(0, 0)
    got = iter(lambda: signal.sigtimedwait(signal.valid_signals(), 0), None)
    os.write(1, bytes([0, *(info.si_signo for info in got)]))
"""


class Relay:
    """Make it just before the job is started, and `begin` it just after."""

    def __init__(self, command: Sequence[str]) -> None:
        self.interrupted = False  # The job was sent SIGINT or SIGTERM.
        self._wake = threading.Event()  # Set at every signal, such as that of a child's end.
        self.witness = subprocess.Popen(
            [os.path.realpath(sys.executable), "-I", "-S", "-c", _WITNESS, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, _RELAYED),
        )
        self._witnessed: dict[int, float] = {}
        self._received, self._sent = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._wakeup_fd = signal.set_wakeup_fd(self._sent, warn_on_full_buffer=False)
        self._earlier: dict[int, Any] = {
            number: signal.signal(number, lambda *_: None) for number in {*_RELAYED, signal.SIGCHLD}
        }
        self._thread: threading.Thread | None = None
        self._closed = False

    def prepare_job(self) -> None:
        """Between its fork and its exec: what `nohup` had us ignore, the job ignores."""
        for number, handler in self._earlier.items():
            signal.signal(number, signal.SIG_IGN if handler == signal.SIG_IGN else signal.SIG_DFL)

    def begin(self, job: psutil.Process) -> None:
        for number in self._take(seconds=0):  # The job may not have been there to get these.
            job.send_signal(number)
        # A thread, so that a signal gets through whatever the rest of `watch` is doing.
        self._thread = threading.Thread(target=self._relay, args=(job,), daemon=True)
        self._thread.start()

    def pause(self, seconds: float) -> bool:
        """Wait until a signal comes, at most. Says whether the job has been interrupted."""
        if self._wake.wait(seconds):
            self._wake.clear()
        return self.interrupted

    def close(self) -> None:
        self._closed = True
        os.write(self._sent, bytes([signal.SIGCHLD]))
        self.witness.kill()
        if self._thread:
            self._thread.join()
        self.witness.communicate()
        for number, handler in self._earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        signal.set_wakeup_fd(self._wakeup_fd)
        os.close(self._received)
        os.close(self._sent)

    def _relay(self, job: psutil.Process) -> None:
        while not self._closed:
            numbers = self._take(seconds=1)
            if numbers:
                time.sleep(_SECONDS_AFTER)
                numbers += self._take(seconds=0)
            with suppress(psutil.Error, OSError):  # The job has ended.
                witnessed = self._ask_witness(job, numbers)
                for number in numbers:
                    if number not in witnessed:
                        job.send_signal(number)
                if _SUSPENDING.intersection(numbers):
                    self._suspend_with(job)

    def _take(self, seconds: float) -> list[int]:
        if not select.select([self._received], [], [], seconds)[0]:
            return []
        numbers = os.read(self._received, 4096)
        self.interrupted |= signal.SIGINT in numbers or signal.SIGTERM in numbers
        self._wake.set()
        return [number for number in numbers if number != signal.SIGCHLD]

    def _ask_witness(self, job: psutil.Process, numbers: list[int]) -> set[int]:
        """Which of these have reached the job too. Each sighting counts once."""
        assert self.witness.stdin is not None
        assert self.witness.stdout is not None
        # If the job has left our group, a signal to the group misses it. The witness follows.
        request = b"?" if os.getpgid(job.pid) == os.getpgrp() else b"g"
        now = time.monotonic()
        with suppress(OSError):  # With no witness, every signal is passed on.
            self.witness.stdin.write(request)
            if select.select([self.witness.stdout], [], [], 10)[0]:
                self._witnessed |= dict.fromkeys(self.witness.stdout.read(4096), now)
        seen = {number: self._witnessed.pop(number) for number in self._witnessed.keys() & numbers}
        return {number for number, at in seen.items() if now - at < _SECONDS_BEFORE}

    def _suspend_with(self, job: psutil.Process) -> None:
        """After Ctrl-Z, the shell waits for us to stop."""
        time.sleep(0.05)
        if job.status() == psutil.STATUS_STOPPED:
            os.kill(os.getpid(), signal.SIGSTOP)
