import pytest

from loadercheck.plan import expectations
from loadercheck.usage import UsageError

ROUNDS_DOWN = ("short_last_batch", "--backend=loaders_of_users:rounds_down")
KNOWN = '[[known]]\nreproducer = "tqdm_leak"\nverdict = "leak"\nsignature = "grew"\n'


def test_a_plain_correct_loader_fails_nothing(command):
    outcome = command.run("--backend=loaders_of_users:Threaded", "--workers=2", "-n2")
    assert outcome.status == 0, outcome.output
    assert list(outcome.verdicts.values()).count("pass") >= 30


def test_a_first_run_writes_the_expectations_of_the_second(command):
    first = command.run(*ROUNDS_DOWN, "--write-expectations=known.toml", A_SETTING="seen")
    assert first.status == 1
    assert [cell["verdict"] for cell in first.cells] == ["wrong-data", "unsupported"]
    assert command.run(*ROUNDS_DOWN, "--expectations=known.toml", A_SETTING="seen").status == 0
    # Another symptom is not covered, and the file is never overwritten.
    assert command.run(*ROUNDS_DOWN, "--expectations=known.toml", A_SETTING="").status == 1
    assert command.run(*ROUNDS_DOWN, "--write-expectations=known.toml").status == 2


def test_a_drafted_hang_covers_no_other_hang(command):
    words = ("short_last_batch", "--backend=mine:Loader", "--workers=0")
    (command.folder / "mine.py").write_text("from waiting import Blocks as Loader\n")
    command.run(*words, "--write-expectations=known.toml")
    assert "waiting.py:await_a_batch" in (command.folder / "known.toml").read_text()
    assert command.run(*words, "--expectations=known.toml").status == 0
    (command.folder / "mine.py").write_text("from waiting import BlocksElsewhere as Loader\n")
    assert command.run(*words, "--expectations=known.toml").status == 1


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("no_such_module:Loader", "No module named 'no_such_module'"),
        ("loaders_of_users:Threadde", "did you mean 'Threaded'"),
        ("loaders_of_users:not_callable", "is not callable"),
        ("loaders_of_users:returns_a_number", "it returned int"),
        ("loaders_of_users:takes_nothing", "cannot be called with a dataset"),
    ],
)
def test_a_bad_target_gets_one_message(command, target, message):
    outcome = command.run(f"--backend={target}")
    [line] = outcome.output.strip().splitlines()
    assert outcome.status == 2
    assert message in line


def test_a_full_adapter_under_spawn_from_the_current_folder(command):
    (command.folder / "mine.py").write_text("from loaders_of_users import OwnShape\n")
    outcome = command.run("short_last_batch", "--backend=mine:OwnShape", "--start-method=spawn")
    assert [cell["verdict"] for cell in outcome.cells] == ["pass", "pass"]
    assert not (command.folder / "__pycache__").exists()


def test_the_corpus_joins_a_pytest_run_only_when_asked(command):
    (command.folder / "test_mine.py").write_text("def test_mine():\n    assert True\n")
    assert "loadercheck" not in command("--help", module="pytest").output
    words = ("-p", "loadercheck.plugin", "--corpus", "--backend=loaders_of_users:Threaded")
    outcome = command(*words, "-k", "mine or short_last_batch", module="pytest")
    assert outcome.status == 0
    assert "3 passed" in outcome.output


def test_cells_are_found_inside_a_folder_that_pytest_skips(command):
    """As the corpus is, when the project's virtual environment is in the project."""
    command.add_reproducer("case", "loaders_of_users:Threaded")
    packages = command.folder / "venv" / "lib"
    packages.mkdir(parents=True)
    (command.folder / "own").rename(packages / "own")
    for folder in (command.folder, packages, packages.parent):
        (folder / f"test_in_{folder.name}.py").write_text("def test_it():\n    assert True\n")
    words = ("-p", "loadercheck.plugin", "--reproducers=venv/lib/own", "--reproducer=case")
    outcome = command(*words, "--backend=reference", "--collect-only", "-q", module="pytest")
    assert "3 tests collected" in outcome.output  # The project's own, and two cells.


def read(tmp_path, text):
    (tmp_path / "known.toml").write_bytes(text.encode())
    return expectations.read_file(tmp_path / "known.toml", ["tqdm_leak"])


def test_a_bom_and_crlf_change_nothing(tmp_path):
    assert read(tmp_path, "\ufeff" + KNOWN.replace("\n", "\r\n")) == read(tmp_path, KNOWN) != ()


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("tqdm_leak", "tqdm_leek", "line 6: unknown reproducer 'tqdm_leek'; did you mean"),
        ("verdict", "verdcit", "line 7: unknown key 'verdcit'; did you mean 'verdict'"),
        ('"leak"', '"setup-error"', "line 7: unknown verdict"),
        ('"grew"', '".*"', "line 8: the signature matches anything"),
        ('"grew"', '"("', "line 8: the signature is not a regular expression"),
        ('"grew"', "grew", "line 8"),
        ('signature = "grew"', "", "line 5: this entry needs signature"),
        ('"grew"', '"grew"\nworkers = "many"', "line 9: workers must be like"),
        ("[[known]]", "[[knwon]]", "line 5: unknown key 'knwon'"),
    ],
)
def test_a_typo_is_named_with_its_place(tmp_path, right, wrong, message):
    with pytest.raises(UsageError, match=f"known.toml.*{message}"):
        read(tmp_path, KNOWN + KNOWN.replace(right, wrong))
