"""Stopping a job that we started. It gets one signal, and then all the time that its save takes."""

import os
import signal
import stat
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from ..runtime import procfs
from ..runtime.clock import Stopwatch
from ..supervisor.gauges import Idleness
from ..supervisor.tree import kill
from .channels import NETWORK, Channels
from .events import Events
from .job import Job
from .snapshot import handlers_of

GRACE_SECONDS = 30  # What Slurm and Kubernetes give. Ours begins again at every sign of saving.
_AT_WORK_SECONDS = 300  # A job with a handler may finish a step, or gather its state, first.
_DEADLOCKED_SECONDS = 7  # torch waits 5 s for a worker before it ends it.
_ENDED_BY_US = (-signal.SIGTERM, 128 + signal.SIGTERM)


class _Saving:
    """Signs of a save: files that are written, other than the output, and new connections."""

    def __init__(self, job: Job, events: Events) -> None:
        self.job, self.events = job, events
        self._old_links = self._links(Channels(job))
        self._signs: object = None
        self._stored: dict[int, int] = {}
        self._printed = 0
        self.is_under_way()

    def is_under_way(self) -> bool:
        channels, outputs = Channels(self.job), {}
        files = set()
        for pid, descriptors in channels.files.items():
            for number in descriptors:
                with suppress(OSError):
                    file = os.stat(f"/proc/{pid}/fd/{number}")
                    if number in (1, 2) and descriptors[number] in self.job.given:
                        outputs[file.st_ino] = file.st_size
                    elif stat.S_ISREG(file.st_mode) and file.st_nlink and _is_written(pid, number):
                        files.add((file.st_ino, file.st_size, file.st_mtime_ns))
        self.events.read(0)
        signs = {file for file in files if file[0] not in outputs}, self.events.writes
        # This count also sees small files that come and go between two looks, and mapped ones.
        stored = {
            pid: int(procfs.status(pid, "io").get("write_bytes", 0)) for pid in channels.files
        }
        more = sum(size - self._stored.get(pid, 0) for pid, size in stored.items())
        printed = sum(outputs.values()) - self._printed
        wrote = signs != self._signs or more > (printed + 8192 if printed else 0)
        self._signs, self._stored, self._printed = signs, stored, sum(outputs.values())
        return wrote or bool(self._links(channels) - self._old_links)

    @staticmethod
    def _links(channels: Channels) -> set[object]:
        found = channels.connections.items()
        return {ends for place, ends in found if channels.outside(*place).startswith(NETWORK)}


def _is_written(pid: int, descriptor: int) -> bool:
    return bool(os.lstat(f"/proc/{pid}/fd/{descriptor}").st_mode & stat.S_IWUSR)


def _stays_behind(member: psutil.Process) -> bool:
    """A process that has left for a session of its own means to outlive the job."""
    try:
        return os.getsid(member.pid) != os.getsid(0)
    except OSError:
        return True


def stop(
    job: Job, events: Events, deadlocked: bool, signalled: bool, say: Callable[[str], None]
) -> bool:
    """Whether it had to be killed.

    signalled: it has been told to stop already, and may take a second signal to mean "now".
    """
    job.refresh()
    asked, before = [job.process], set(job.members)
    saving, idleness, clock = _Saving(job, events), Idleness(), Stopwatch(longest_gap=5)
    handled = signalled or _ask(job.process, deadlocked)
    saved_at, told = 0.0, False
    while job.refresh():
        if job.exit_status in _ENDED_BY_US:
            # A shell does not pass the signal on to the program that it was waiting for.
            for member in job.members:
                with suppress(psutil.Error):
                    adopted = member.ppid() == os.getpid() and not _stays_behind(member)
                    if adopted and member in before and member not in asked:
                        asked.append(member)
                        if not procfs.is_service(member.pid):  # It ends once it has cleaned up.
                            handled |= _ask(member, deadlocked)
        if not any(member in job.members for member in asked):
            break
        now = clock.seconds()
        if saving.is_under_way():
            saved_at = now
        at_work = idleness.seconds(job, None, now) < GRACE_SECONDS - 5
        patience = _AT_WORK_SECONDS if handled and at_work else GRACE_SECONDS
        if deadlocked:
            patience = GRACE_SECONDS if handled else _DEADLOCKED_SECONDS
        if now - saved_at > patience:
            kill([member for member in job.members if member in before or member.pid == job.root])
            time.sleep(0.2)
            job.refresh()
            return True
        if now > GRACE_SECONDS and not told:
            told = True
            say("The job was asked to stop, and may be saving. Waiting for it.")
        time.sleep(min(0.02 + now / 10, 0.25))
    return False


def _ask(process: psutil.Process, deadlocked: bool) -> bool:
    """Whether it has a handler for SIGTERM."""
    handlers = handlers_of(process.pid)
    handled = signal.SIGTERM in handlers
    # KeyboardInterrupt lets Python flush its output and close its files, and SIGTERM does not.
    is_python = "python" in procfs.command(process.pid).partition(" ")[0]
    gently = deadlocked and is_python and not handled and signal.SIGINT in handlers
    with suppress(psutil.Error):
        process.send_signal(signal.SIGINT if gently else signal.SIGTERM)
    return handled
