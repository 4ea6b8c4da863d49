"""Runs cells with some of a library's modules rewritten. No installed file changes."""

import ast
import marshal
import os
from pathlib import Path

from loadercheck.environments import build
from loadercheck.plan import recipes
from loadercheck.plan.backends import BackendInfo


def loading_code(backend: BackendInfo) -> dict[str, Path]:
    """The file of each module that the backend names."""
    python = Path(build.get(recipes.for_backend(backend, (), (), newest=False)).python)
    [packages] = python.parents[1].glob("lib/*/site-packages")
    files = {}
    for pattern in backend.loading_code:
        glob = pattern.replace(".", "/").replace("*", "**/*") + ".py"
        found = [path for path in sorted(packages.glob(glob)) if not path.stem.endswith("_test")]
        if not found:
            raise SystemExit(f"{backend.name} has no module {pattern}")
        for path in found:
            parts = path.relative_to(packages).with_suffix("").parts
            files[".".join(parts).removesuffix(".__init__")] = path
    return files


def write(folder: Path, module: str, path: Path, tree: ast.Module) -> None:
    """The cells must run on the same version of Python as this."""
    (folder / "code").mkdir(parents=True, exist_ok=True)
    code = compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
    (folder / "code" / module).write_bytes(marshal.dumps(code))


def variables(folder: Path) -> dict[str, str]:
    """For a `loadercheck run` whose cells import what `write` has put in the folder."""
    boot = Path(__file__).resolve().with_name("boot")
    rewritten = {
        "LOADERCHECK_PYTHONPATH": str(boot),
        "LOADERCHECK_REWRITTEN": str(folder.resolve()),
    }
    return os.environ | rewritten
