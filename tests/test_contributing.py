"""`loadercheck new`, and what the suite says to a contribution that lacks something."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from loadercheck.cli import main

ROOT = Path(__file__).resolve().parent.parent
URL = "https://example.org/issues/1"
NAME = "lost_tail"
REPRODUCER = '''\
"""The last batch arrives, however short it is."""
from loadercheck import reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered

@reproducer(timeout=20, memory="100 MiB")
def lost_tail(backend):
    assert_each_once(backend.loader(Numbered(10), batch_size=4), Numbered(10))
'''
TWIN = """\
from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter

@twin(verdict="wrong-data", signature="lost 2")
class Twin(Adapter):
    def make_loader(self, dataset, **options):
        return super().make_loader(dataset, drop_last=True, **options)
"""


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new(name=NAME, url=URL, folder="own"):
    return main(["new", name, "--url", url, *(["--reproducers", folder] if folder else [])])


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def python(*arguments):
    """In a process of its own, as reproducers stay imported."""
    return subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)


def outcome(*command):
    done = python(*command, "--workers=0", "--json=r.json")
    cells = json.loads(Path("r.json").read_text())["cells"]
    return done.returncode, {cell["backend"]: cell for cell in cells}


def run(backends):
    return outcome("loadercheck", "run", NAME, "--reproducers=own", f"--backend={backends}")


def contribute(reproducer=REPRODUCER, twin=TWIN):
    Path("own/faulty").mkdir(parents=True)
    Path(f"own/{NAME}.py").write_text(reproducer)
    if twin:
        Path(f"own/faulty/{NAME}.py").write_text(twin)


def test_in_a_checkout_the_scaffold_is_two_files_collected_at_once_and_red(capsys):
    for folder in ("loadercheck", "fixtures", "loaders", "reproducers"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, folder, symlinks=True, ignore=ignored)
    for name in ("conftest.py", "tox.ini"):
        shutil.copy(ROOT / name, name)
    before = files()
    assert new(folder=None) == 0
    added = {str(path) for path, _ in files().items() - before.items()}
    assert added == {f"reproducers/{NAME}.py", f"loaders/faulty/{NAME}.py"}
    command = re.search(r"pytest .*", capsys.readouterr().out)[0].split()
    status, cells = outcome(*command)
    assert (status, list(cells)) == (1, ["reference", "faulty"])
    for cell in cells.values():
        assert not cell["as_expected"]
        assert f"fill in {NAME}.py" in cell["headline"]


def test_the_scaffold_stays_red_while_its_twin_is_not_filled_in():
    assert new() == 0
    path = Path(f"own/{NAME}.py")
    path.write_text(re.sub(r" +raise NotImplementedError.*\n", "", path.read_text()))
    status, cells = run("reference,faulty")
    assert (status, cells["reference"]["verdict"]) == (1, "pass")
    assert "add the fault to it" in cells["faulty"]["detail"]


def test_the_url_stays_text():
    url = 'https://example.org/"""+\\N{x}\'{name}$é\\'
    assert new(url=url) == 0
    tree = ast.parse(Path(f"own/{NAME}.py").read_text(encoding="utf-8"))
    assert ast.literal_eval(tree.body[-1].decorator_list[0].keywords[0].value) == url


@pytest.mark.parametrize(
    "call",
    [
        *({"name": name} for name in ("", "../up", "Lost", "a-b", "a.py", "1st", "_a", "a\n")),
        *({"name": name} for name in ("class", "test_a", "conftest", "a" * 300)),
        {"name": "tqdm_leak"},
        *({"url": url} for url in ("", "15025", "file:///a", f"{URL}\nb", f"{URL}\udcff")),
        {"folder": None},
        {"folder": "lib/site-packages/own"},
    ],
    ids=lambda call: ascii(call)[:40],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(call, capsys):
    assert new(**call) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("there", [f"own/{NAME}.py", f"own/faulty/{NAME}.py", "own/faulty"])
def test_nothing_is_overwritten_or_left_half_made(there):
    Path(there).parent.mkdir(parents=True)
    Path(there).write_text("mine")
    assert new() == 2
    assert files() == {Path(there): b"mine"}


def test_a_whole_contribution_is_green():
    contribute()
    status, cells = run("reference,faulty")
    assert (status, [cell["verdict"] for cell in cells.values()]) == (0, ["pass", "wrong-data"])


@pytest.mark.parametrize(
    ("flaw", "backend", "advice"),
    [
        ({"reproducer": REPRODUCER.replace("timeout=20, ", "")}, "reference", "add timeout="),
        ({"reproducer": REPRODUCER.replace(', memory="100 MiB"', "")}, "reference", 'memory="'),
        ({"twin": None}, "faulty", f"no faulty twin: add .*faulty/{NAME}.py"),
        ({"twin": TWIN.replace("True", "False")}, "faulty", "add the fault to it"),
        ({"twin": TWIN.replace("lost 2", "lost 3")}, "faulty", "another symptom"),
        ({"reproducer": REPRODUCER.replace("(10))", "(11))")}, "reference", "add the fix"),
        ({"reproducer": REPRODUCER.replace("):", ")")}, "pool", f"{NAME}.py, line 7: SyntaxError"),
    ],
    ids=["timeout", "memory", "no twin", "twin passes", "symptom", "reference fails", "syntax"],
)
def test_a_contribution_is_told_what_it_lacks(flaw, backend, advice):
    contribute(**flaw)
    status, cells = run(backend)
    assert status == 1
    assert re.search(advice, cells[backend]["detail"])


def test_an_expectation_must_name_a_reproducer():
    Path("known.toml").write_text('[[known]]\nreproducer = "tqdm_lek"\nverdict = "leak"\n')
    done = python("loadercheck", "run", "tqdm_leak", "--expectations", "known.toml")
    assert done.returncode == 2
    assert "known.toml, line 2: unknown reproducer 'tqdm_lek'" in done.stderr
