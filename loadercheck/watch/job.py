"""The processes of a job: one that we start, or one that is already running."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from ..runtime import procfs
from ..supervisor import linux
from ..supervisor.tree import Tree
from .signals import Relay


def open_files(pid: int) -> dict[int, str]:
    """What each descriptor leads to: a path, or a name such as `pipe:[4711]`."""
    files = {}
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                files[int(name)] = os.readlink(f"/proc/{pid}/fd/{name}")
    return files


class Job(Tree):
    ours = False  # Only a job that we started is ever signalled.

    def __init__(self, root: psutil.Process) -> None:
        super().__init__(root.pid)
        self.process = root
        self.given: set[str] = set()  # The files, pipes and sockets that it got from outside.

    @property
    def has_ended(self) -> bool:
        return self.exit_status is not None


class Started(Job):
    ours = True

    def __init__(self, command: Sequence[str], variables: Mapping[str, str], relay: Relay) -> None:
        with suppress(OSError):  # Then orphans are not seen.
            linux.adopt_orphans()
        self._strangers = set(psutil.Process().children(recursive=True))
        given = set(open_files(os.getpid()).values())
        child = subprocess.Popen(
            command, env=variables, close_fds=False, preexec_fn=relay.prepare_job
        )
        child.returncode = 0  # The tree takes its exit status, so Popen must not.
        super().__init__(psutil.Process(child.pid))
        self.given = given

    def refresh(self) -> bool:
        super().refresh()
        # The witness is ours, and a shell that ran `exec loadercheck` may have left us children.
        strangers = {stranger.pid for stranger in self._strangers if stranger.is_running()}
        self.members = [member for member in self.members if member.pid not in strangers]
        return bool(self.members) or not self.has_ended

    def wait(self) -> int:
        if self.exit_status is None:
            self.exit_status = os.waitstatus_to_exitcode(os.waitpid(self.root, 0)[1])
        return self.exit_status


class Attached(Job):
    def __init__(self, pid: int) -> None:
        super().__init__(psutil.Process(pid))
        self.given = {file for number, file in open_files(pid).items() if number <= 2}

    @property
    def has_ended(self) -> bool:
        return not (self.process.is_running() and procfs.alive(self.root))

    def refresh(self) -> bool:
        self.members = []
        with suppress(psutil.Error):
            everyone = [self.process, *self.process.children(recursive=True)]
            self.members = [member for member in everyone if member.pid != os.getpid()]
        return not self.has_ended
