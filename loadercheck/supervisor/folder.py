"""A cell's own files. Cells that are forked from one template have them in turn, at one path."""

import json
import os
import shutil
from pathlib import Path

from ..runtime import cell, shm
from . import linux
from .record import Spec


class Folder:
    def __init__(self, path: Path, private_shm: bool) -> None:
        self.path, self.private_shm = path, private_shm
        self.home, self.temporary = path / "home", path / "t"
        self._after_imports = path / "after-imports"
        self.home.mkdir()
        self.temporary.mkdir()
        self._alias = os.open(self.temporary, os.O_PATH)

    def close(self) -> None:
        os.close(self._alias)

    def variables(self, spec: Spec) -> dict[str, str]:
        variables = {**spec.variables, cell.VARIABLE: str(self.path), "TMPDIR": str(self.temporary)}
        # Libraries make sockets in it, whose paths end at 107 bytes. A long one gets a short alias.
        if len(bytes(self.temporary)) > 60:
            variables["TMPDIR"] = f"/proc/{os.getpid()}/fd/{self._alias}"
        if spec.cwd is None:
            variables["HOME"] = str(self.home)
        return variables

    def prepare(self, spec: Spec) -> None:
        settings = {**spec.settings, "private_shm": self.private_shm, "supervisor": os.getpid()}
        (self.path / cell.SETTINGS).write_text(json.dumps(settings))
        for name in (cell.EVENTS, cell.HEARTBEAT, cell.STACKS):
            (self.path / name).write_bytes(b"")  # In place: a template has the stacks open.

    def remember_imports(self) -> None:
        """A library may have made files on import, which each cell is to find."""
        for part in (self.home, self.temporary):
            shutil.copytree(part, self._after_imports / part.name, symlinks=True)

    def empty_shm(self) -> None:
        if not self.private_shm:
            shm.remove_traced(str(self.path))
        elif os.listdir(shm.FOLDER):
            linux.renew_shm()

    def reset(self) -> None:
        """Back to how the imports left it."""
        self.empty_shm()
        for name in (shm.LOG, cell.STALL):
            (self.path / name).unlink(missing_ok=True)
        for part in (self.home, self.temporary):
            _empty(part)
            earlier = self._after_imports / part.name
            shutil.copytree(earlier, part, symlinks=True, dirs_exist_ok=True)


def _empty(folder: Path) -> None:
    """The folder itself stays, since the template works in one and has an alias of the other."""
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
