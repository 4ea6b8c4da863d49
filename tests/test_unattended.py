"""A run that nobody watches does no harm, and bad input ends in one line."""

import os
import socket

import pytest

from loadercheck.environments import cache
from loadercheck.supervisor.output import folded

ONE = ("one_item_batch", "--backend=reference", "--workers=0")


def test_clearing_the_cache_spares_what_others_wrote(command):
    folder = command.folder / "cache"
    names = ["baselines/a.pt", "downloads/b.tar", "bytecode/c", "environments/gym/d.py"]
    for name in [*names, "environments/gym.lock"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("theirs")
    assert command.run(*ONE, LOADERCHECK_CACHE=str(folder)).status == 0
    assert "removed baselines" in command("cache", "--clear", LOADERCHECK_CACHE=str(folder)).output
    assert all((folder / name).read_text() == "theirs" for name in names)
    assert not list(folder.glob("loadercheck-*/"))


@pytest.mark.parametrize("verb", ["run", "explore"])
def test_an_output_may_not_be_an_input(command, verb):
    known = command.folder / "known.toml"
    known.write_text("format = 1\n")
    os.link(known, command.folder / "link")
    outcome = command(verb, "--expectations=known.toml", "--json=link")
    assert (outcome.status, known.read_text()) == (2, "format = 1\n")


def test_a_ready_entry_needs_no_lock(tmp_path, monkeypatch):
    cache.ensure(tmp_path / "entry", lambda path: None)
    monkeypatch.delattr(cache, "lock")
    assert cache.ensure(tmp_path / "entry", pytest.fail) == tmp_path / "entry"


def test_damaged_bytecode_names_the_command_that_heals_it(command):
    variables = {"LOADERCHECK_CACHE": str(command.folder / "cache")}
    command.run(*ONE, **variables)
    [file] = command.folder.glob("cache/**/child/targets.*.pyc")
    file.write_bytes(file.read_bytes()[:100])
    assert "loadercheck cache --remove bytecode" in command.run(*ONE, **variables).output
    command("cache", "--remove=bytecode", **variables)
    assert command.run(*ONE, **variables).status == 0


def test_an_index_that_is_down_does_not_deny_a_release(command):
    (command.folder / "numpy-1.26.0-py3-none-any.whl").touch()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"http://127.0.0.1:{closed.getsockname()[1]}/simple",
            "PIP_FIND_LINKS": str(command.folder),
            "PIP_RETRIES": "0",
            "UV_HTTP_RETRIES": "0",
            "LOADERCHECK_CACHE": str(command.folder / "cache"),
        }
        outcome = command.run(*ONE, "--pin=numpy==1.25.2", **variables)
    assert outcome.cell["verdict"] == "setup-error", outcome.output


ENTRY = '[[known]]\nreproducer = "one_item_batch"\nverdict = "error"\nsignature = "%s"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY % "a{99999999999}", "1,000,000 repeats"),
        (ENTRY % "a{1,99999999999}", "not a regular expression"),
        (ENTRY % ("(" * 900 + "a" + ")" * 900), "not a regular expression"),
        ("x = " + "[" * 2000 + "]" * 2000, "nested too deeply"),
        ("format = " + "9" * 5000, "not valid TOML"),
    ],
    ids=["repeat", "range", "groups", "arrays", "number"],
)
def test_expectations_past_a_limit(command, text, message):
    (command.folder / "known.toml").write_text(text)
    outcome = command("run", *ONE, "--expectations=known.toml")
    assert (outcome.status, outcome.output.count("\n"), message in outcome.output) == (2, 1, True)


def test_a_huge_results_file_is_refused_unread(command):
    with open(command.folder / "huge.json", "wb") as file:
        file.truncate((512 << 20) + 1)
    outcome = command("report", "huge.json")
    assert (outcome.status, "limit of 512 MiB" in outcome.output) == (2, True)


def test_bars_and_repeated_tracebacks_are_folded():
    bars = "".join(f"\r{n}0%|#| {n}/9 [00:01<00:02, 3.0it/s]\n\x1b[A" for n in range(9))
    error = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\n'
    assert folded(f"start\n{bars}{error}{error}").splitlines() == [
        "start",
        "80%|#| 8/9 [00:01<00:02, 3.0it/s]",
        *error.splitlines(),
        "[the same traceback again]",
    ]
