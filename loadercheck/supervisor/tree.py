"""The processes below the supervisor. It signals no others."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from ..runtime import cell, procfs

_MOST_STACK_BYTES = 16384


class Tree:
    def __init__(self, root: int, template: int | None = None) -> None:
        """template: the process that the root was forked from. It is below us, and no member."""
        self.root, self.template = root, template
        self.exit_status: int | None = None
        self.members: list[psutil.Process] = []

    def refresh(self) -> bool:
        """Reap the dead and list the rest. False once there is nobody left."""
        try:
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self.root:
                    self.exit_status = os.waitstatus_to_exitcode(reaped[1])
                elif reaped[0] == self.template:
                    self.template = None
        except ChildProcessError:
            self.members = []
            return False
        # This finds somebody if there is anybody: a child of ours stays until we reap it.
        pids = [pid for pid in procfs.descendants(os.getpid()) if pid != self.template]
        self.members = []
        for pid in pids:
            with suppress(psutil.Error):
                self.members.append(psutil.Process(pid))
        return bool(pids)

    @property
    def pids(self) -> list[int]:
        return sorted(member.pid for member in self.members)

    def cpu_seconds(self) -> float:
        total = 0.0
        for member in self.members:
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
        return total

    def runnable_threads(self) -> set[str]:
        return {thread for pid in self.pids for thread in procfs.runnable_threads(pid)}

    def resident_bytes(self) -> int:
        """Cheap to read, and never less than the PSS that a budget counts."""
        return sum(sum(procfs.resident(pid)) for pid in self.pids)

    def bytes_stored(self) -> int:
        """What the living have written to disks."""
        return sum(int(procfs.status(pid, "io").get("write_bytes", 0)) for pid in self.pids)

    def signal_root(self, number: int) -> None:
        if self.exit_status is None:  # It has not been reaped, so the id is still its own.
            os.kill(self.root, number)

    def is_suspended(self) -> bool:
        return all(procfs.state(pid) in "TZX" for pid in self.pids)

    def stacks(self, file: Path, of_root: bool = True) -> str:
        """Ask one process at a time, for they all write to the same file."""
        parts = []
        deadline = time.monotonic() + 10
        members = [one for one in self.members if of_root or one.pid != self.root]
        for member in sorted(members, key=lambda one: (one.pid != self.root, one.pid)):
            pid, status = member.pid, procfs.status(member.pid)
            role = "the parent" if pid == self.root else f"child of {status.get('PPid')}"
            header = f"Process {pid} ({role}), {status.get('State', 'gone')}"
            catches = int(status.get("SigCgt", "0"), 16) >> (cell.stack_signal() - 1) & 1
            asked = catches and procfs.alive(pid) and time.monotonic() < deadline
            stack = _ask_for_stack(member, file) if asked else ""
            parts.append(f"{header}\n{stack or 'No Python stack: ' + procfs.command(pid)[:200]}")
        return "\n\n".join(parts)

    def kill_all_but_root(self) -> None:
        """Once only: the root goes on to start others."""
        kill([member for member in self.members if member.pid != self.root])

    def kill(self) -> None:
        """Go round until nobody is left, since a process may fork while we kill."""
        deadline = time.monotonic() + 30  # The kernel will not kill a process stuck on a disk.
        while self.refresh() and time.monotonic() < deadline:
            kill(self.members)
            time.sleep(0.002)


def kill(processes: list[psutil.Process]) -> None:
    # Stopped first, so that none lives to react to another's death.
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)


def _ask_for_stack(process: psutil.Process, file: Path) -> str:
    start = size = file.stat().st_size
    with suppress(psutil.Error):
        process.send_signal(cell.stack_signal())
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline:
        time.sleep(0.03)
        earlier, size = size, file.stat().st_size
        if start < size == earlier:
            break
    with file.open("rb") as stacks:
        stacks.seek(start)
        return stacks.read(_MOST_STACK_BYTES).decode(errors="replace").strip()
