"""What boot/sitecustomize.py tells us from inside the job.

It comes through a pipe that the job opens by our entry in /proc. So the job holds no descriptor of
ours, and there is no file for a cleaner to remove.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

BOOT = str(Path(__file__).parent / "boot")


class Events:
    def __init__(self) -> None:
        self._pipe, self._kept_open = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        with suppress(OSError):  # A user has a quota of pipe buffers.
            fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        self.importing: set[int] = set()  # Those that imported a new module since the last read.
        self.exiting: set[int] = set()  # Those whose interpreter began to shut down since then.
        self.libraries: set[str] = set()
        self.uncaught = ""
        self.writes = 0  # Rises when a file is opened for writing.
        self._shm_paths: dict[str, float] = {}

    def close(self) -> None:
        os.close(self._pipe)
        os.close(self._kept_open)

    def variables(self) -> dict[str, str]:
        path = f"/proc/{os.getpid()}/fd/{self._pipe}"
        return {"LOADERCHECK_WATCH": f"{path} {os.readlink(path)}"}

    def read(self, now: float) -> None:
        self.importing, self.exiting = set(), set()
        try:
            lines = os.read(self._pipe, 1 << 20).decode(errors="replace").split("\n")
        except BlockingIOError:
            return
        for event, _, text in (line.partition(" ") for line in lines):
            match event:
                case "importing":
                    self.importing.add(int(text))
                case "exiting":
                    self.exiting.add(int(text))
                case "writing":
                    self.writes += 1
                case "uses":
                    self.libraries.add(text)
                case "uncaught":
                    self.uncaught = text
                case "message":
                    self.uncaught += f": {text}"
                case "shm":
                    self._shm_paths[text] = now

    def shm_files(self, now: float) -> dict[str, int]:
        """Those that exist now, with the bytes that each takes."""
        sizes = {}
        for path, announced in list(self._shm_paths.items()):
            try:
                sizes[path] = os.lstat(path).st_blocks * 512
            except OSError:
                if now - announced > 5:  # A file is announced before it is made.
                    del self._shm_paths[path]
        return sizes
