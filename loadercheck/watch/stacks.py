"""Python's stacks, which py-spy reads from outside without pausing or signalling the process."""

import json
import os
import shutil
import subprocess
import sysconfig
from typing import NamedTuple

from ..runtime.imports import is_users

FORBIDDEN = (
    "this system does not let py-spy read the job. Run `watch` as root, start the container with "
    "--cap-add SYS_PTRACE, or set the sysctl kernel.yama.ptrace_scope to 0"
)


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    variables: tuple[tuple[str, str], ...] = ()  # They show progress, and are never printed.

    @property
    def is_users(self) -> bool:
        return is_users(self.file)


Stack = tuple[Frame, ...]  # Innermost first.


class Stacks(NamedTuple):
    threads: dict[str, Stack]  # By the kernel's id, or else by Python's name.
    problem: str = ""  # Why there are none.


def of(pid: int) -> Stacks:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.getenv("PATH", "")])
    command = [shutil.which("py-spy", path=folders) or "py-spy", "dump", f"--pid={pid}"]
    try:
        done = subprocess.run(
            [*command, "--nonblocking", "--json", "--locals", "--full-filenames"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=10,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Stacks({}, f"py-spy did not run: {error}")
    if done.returncode:
        reason = done.stderr.strip().partition("\n")[0].removeprefix("Error: ")
        return Stacks({}, FORBIDDEN if "permission" in reason.lower() else f"py-spy: {reason}")
    threads = {}
    for thread in json.loads(done.stdout):
        # A forked worker's first thread may have the id that it had in its parent.
        name = pid if thread["thread_name"] == "MainThread" else thread["os_thread_id"]
        threads[str(name or thread["thread_id"])] = tuple(
            Frame(
                frame["filename"],
                frame["line"],
                frame["name"].rpartition(".")[2],
                tuple((local["name"], local["repr"]) for local in frame["locals"] or ()),
            )
            for frame in thread["frames"]
        )
    if threads and str(pid) not in threads:  # Python lists its first thread last.
        threads[str(pid)] = threads.popitem()[1]
    return Stacks({name: _since_the_fork(stack) for name, stack in threads.items()})


def _since_the_fork(stack: Stack) -> Stack:
    """A forked worker's stack goes on into the frames of the parent that started it."""
    for depth, frame in enumerate(stack):
        if frame.function == "_bootstrap" and frame.file.endswith("process.py"):
            return stack[: depth + 1]
    return stack
