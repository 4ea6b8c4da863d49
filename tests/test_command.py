import json
import shlex

import pytest

from loadercheck.cli import main

PROMISED = {"reproducer", "backend", "versions", "workers", "start_method", "verdict"}
PROMISED |= {"expected", "detail", "seconds", "peak_bytes"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("run tqdm_leek", "did you mean 'tqdm_leak'"),
        ("prove tqdm_leek", "did you mean 'tqdm_leak'"),
        ("run --backend torhc", "did you mean 'torch'"),
        ("run --backend gluon --pin mxnte==1.4.1", "did you mean 'mxnet'"),
        ("run --pin mxnet=1.4.1", "PACKAGE==VERSION"),
        ("run --pin tqdm==1 --pin tqdm==2", "both 1 and 2"),
        ("run --workers two", "whole numbers"),
        ("run --workers 1,,2", "whole numbers"),
        ("run --start-method spwan", "did you mean 'spawn'"),
        ("run --wokers 2", "did you mean '--workers'"),
        ("run -n many", "number of jobs"),
        ("run --dataset data.py", "MODULE:CALLABLE"),
        ("run --expectations absent.toml", "cannot read absent.toml"),
        ("run killed_worker --workers 0", "no cell to run"),
        ("prove short_last_batch --backend pool", "no cell to run"),
        ("bisect tqdm_leak tqdm --bad 4.0 --good 4.0", "the same release"),
        ("cache --remove absent", "unknown cache entry"),
        ("rnu", "did you mean 'run'"),
        ("", "required"),
    ],
)
def test_a_wrong_call_gets_one_line(capsys, call, message):
    assert main(call.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_an_unknown_release_names_the_nearest(command):
    outcome = command.run("tqdm_leak", "--backend=pool", "--pin=tqdm==4.31.7")
    assert outcome.status == 2
    [line] = outcome.output.strip().splitlines()
    assert "for Python 3." in line
    assert "no tqdm 4.31.7; the nearest release is 4.31.1" in line


def test_a_result_holds_a_command_that_runs_its_cell_again(command):
    outcome = command.run("short_last_batch", "--backend=faulty", "--seed=7")
    assert outcome.status == 0
    assert [cell["workers"] for cell in outcome.cells] == [0, 2]
    first = outcome.cells[1]
    assert first.keys() >= PROMISED
    assert first["verdict"] == first["expected"] == "wrong-data"
    assert first["peak_bytes"] > 0
    assert "lost 3: 40-42" in outcome.output
    again = command.run(*shlex.split(first["command"])[2:]).cell
    assert again["detail"] == first["detail"]


def test_a_run_in_which_no_cell_ran_is_not_green(command):
    outcome = command.run("readonly_graph_leak", "--backend=pool")
    assert (outcome.status, outcome.cell["verdict"]) == (1, "unsupported")
    assert "no cell ran" in outcome.output


def test_the_end_of_a_red_run_names_the_unexpected_cells(command):
    command.add_reproducer("case", "builtins:len")
    workers = ",".join(map(str, range(12)))
    own = ("case", "--reproducers=own", "--backend=pool", f"--workers={workers}")
    first, *_, more, _, _, _ = command.run(*own).output.splitlines()[-14:]
    assert first.startswith("Unexpected: case on pool, 0 workers, fork: expected pass, got error")
    assert more == "And 2 more."


def test_a_results_file_that_cannot_be_written_is_refused_before_the_run(command):
    outcome = command("run", "short_last_batch", "--json=.")
    assert outcome.status == 2
    assert "is a folder" in outcome.output


def test_list(tmp_path, capsys):
    assert main(["list", "--json", str(tmp_path / "list.json")]) == 0
    listed = json.loads((tmp_path / "list.json").read_text())
    reports = {one["name"]: one["reports"] for one in listed["reproducers"]}
    assert reports["tqdm_leak"] == ["https://github.com/tqdm/tqdm/issues/746"]
    assert reports["readonly_graph_leak"] == []
    assert "gluon" in [backend["name"] for backend in listed["backends"]]
    assert "proved with a fix" in capsys.readouterr().out


def test_bisect_finds_the_release_that_fixed_the_cycle(command):
    outcome = command("bisect", "tqdm_cycle", "tqdm", "--bad=4.61.2", "--good=4.62.3")
    assert outcome.status == 0, outcome.output
    assert outcome.output.endswith("last bad: tqdm 4.62.0\nfirst good: tqdm 4.62.1\n")
