"""The package as a user gets it: in a clean environment, outside the checkout."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from loadercheck.environments import index, pythons

pytestmark = pytest.mark.installed
CHECKOUT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted work is tested too."""
    copy = tmp_path_factory.mktemp("source") / "repository"
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(CHECKOUT, copy, symlinks=True, ignore=ignored)
    git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "A copy"]):
        index.run(*git, *words)
    return copy


@pytest.fixture(scope="module")
def wheel(repository):
    index.uv("build", "--out-dir", repository.parent / "dist", repository)
    [built] = (repository.parent / "dist").glob("*.whl")
    return built


def test_the_wheel_holds_one_name_with_its_types(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"loadercheck"}
    assert {"loadercheck/py.typed", "loadercheck/loaders/backends/gluon/lock.toml"} <= set(names)


@pytest.mark.parametrize(
    ("python", "source"), [("3.11", "git"), ("3.13", "wheel"), ("3.15", "wheel")]
)
def test_it_works_from_any_folder(python, source, repository, wheel, tmp_path):
    environment, work = tmp_path / "environment", tmp_path / "work"
    index.uv("venv", "--no-project", "--python", pythons.find(python), environment)
    package = wheel if source == "wheel" else f"loadercheck @ git+{repository.as_uri()}"
    index.uv("pip", "install", "--python", environment / "bin/python", package)
    work.mkdir()
    (work / "test_mine.py").write_text("def test_mine():\n    assert True\n")

    def output(program, *words):
        command = [environment / "bin" / program, *words]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    names = ("recordio_in_workers", "killed_parent", "--backend=reference,faulty", "--workers=2")
    assert "2 passed, 2 failed as expected" in output("loadercheck", "run", *names, "--html=a.html")
    assert "1 passed, 1 failed as expected" in output("loadercheck", "prove", "tqdm_cycle")
    assert "loadercheck" not in output("pytest", "--help")
    asked = ("-p", "loadercheck.plugin", "--corpus", "--backend=pool", "-k", "mine or one_item")
    assert "3 passed" in output("pytest", *asked)
