"""What the nightly run leaves out is run somewhere else in it, or cannot differ."""

import importlib.util
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from packaging.version import Version

from loadercheck.plan import backends, catalogue, matrix, order
from loadercheck.plan.options import NIGHTLY_WORKERS, Request


def plan(**options):
    cells = defaultdict(list)
    for cell in matrix.plan(Request(backends=("all",), **options)):
        cells[cell.backend.name].append(cell)
    return cells


@pytest.fixture(scope="module")
def nightly():
    return plan(workers=NIGHTLY_WORKERS, start_methods=("all",), nightly=True)


def tool(name):
    file = Path(__file__).parents[1] / "tools" / f"{name}.py"
    spec = importlib.util.spec_from_file_location(name, file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def shards(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "tools")
    module = tool("shards")
    monkeypatch.setattr(module.index, "releases", lambda *_: [])
    return module


def test_each_loader_runs_at_every_worker_count_and_start_method(nightly):
    assert sorted(nightly) == sorted(backends.names())
    for name, cells in nightly.items():
        backend = cells[0].backend
        if "loader" in backend.lacks:
            continue
        assert {cell.workers for cell in cells} == set(NIGHTLY_WORKERS), name
        # One that borrows its processes leaves the other methods to their owner.
        owner = nightly[backend.workers_from or name]
        assert set(backend.start_methods) <= {cell.start_method for cell in owner}, name


def test_no_cell_of_a_plain_run_is_lost_unless_the_backend_lacks_its_feature(nightly):
    def keys(cells):
        return {(cell.entry.name, cell.workers, cell.start_method) for cell in cells}

    for name, cells in plan().items():
        lost = keys(cells) - keys(nightly[name])
        assert not lost or {"state", "mix", "loader", "zero_workers"} & set(cells[0].backend.lacks)
        assert not [one for one in cells if one.known and keys([one]) <= lost], name


def test_a_known_hang_is_not_waited_for_again_at_other_counts_and_methods(nightly):
    def places(backend, reproducer):
        cells = [cell for cell in nightly[backend] if cell.entry.name == reproducer]
        return {(cell.workers, cell.start_method) for cell in cells}

    usual = {(0, "fork"), (2, "fork")}
    others = {(1, "fork"), (2, "spawn"), (2, "forkserver")}
    assert places("pool", "killed_worker") - usual == set()
    assert (2, "fork") in places("pool", "killed_worker")
    assert places("executor", "killed_worker") - usual == others  # It passes there.
    assert places("faulty", "killed_worker") - usual == others  # A twin's hang tests the harness.


def test_the_long_cells_are_divided_among_the_jobs_and_come_early(nightly):
    cells = nightly["grain"]
    places = order.turns(cells, jobs=2)
    assert sorted(places) == list(range(len(cells)))
    long = [cells[p].entry.name.startswith("scenario_") and cells[p].workers == 2 for p in places]
    half, eighth = -(-len(cells) // 2), len(cells) // 8
    first, second = sum(long[:eighth]), sum(long[half : half + eighth])
    assert (first + second, abs(first - second) <= 1) == (sum(long), True)


def test_a_choice_that_the_nightly_leaves_out_says_so(command):
    outcome = command("run", "scenario_resumes", "--nightly", "--workers=8")
    assert (outcome.status, "--nightly leaves scenario_resumes out" in outcome.output) == (2, True)


@pytest.mark.parametrize(
    ("releases", "scheduled"),
    [(["2.13.0"], False), (["2.13.0", "99rc1"], False), (["2.13.0", "99"], True), ([], True)],
)
def test_the_newest_release_gets_a_job_unless_it_is_the_locked_one(
    shards, monkeypatch, releases, scheduled
):
    monkeypatch.setattr(shards.index, "releases", lambda *_: list(map(Version, releases)))
    jobs = shards.shards_of(backends.load("torch", catalogue.find(())))
    usual = {"torch", "discoveries-torch", "explore-torch", "proofs-torch"}
    assert {job["name"] for job in jobs} == usual | ({"newest-torch"} if scheduled else set())


@pytest.mark.parametrize(
    ("backend", "apart"), [("reference", []), ("reference_torch", []), ("pool", ["explore-pool"])]
)
def test_only_a_search_of_another_project_may_fail_without_the_night(shards, backend, apart):
    jobs = shards.shards_of(backends.load(backend, catalogue.find(())))
    assert [job["name"] for job in jobs if job["search"]] == apart


def test_the_published_matrix_takes_only_whole_squares_of_the_locked_release():
    def cell(workers, start_method="fork", **other):
        place = {"reproducer": "short_last_batch", "backend": "torch", "workers": workers}
        return place | {"start_method": start_method, "pins": {}, "newest": False} | other

    whole_squares = tool("matrix").whole_squares
    others = [cell(8), cell(2, "spawn"), cell(2, newest=True), cell(2, pins={"torch": "1.13"})]
    assert whole_squares([cell(0), cell(2), *others]) == [cell(0), cell(2)]
    assert whole_squares([cell(0), *others]) == []
    twice = [cell(0), cell(2, verdict="hang"), cell(2, verdict="pass")]
    assert whole_squares(twice) == twice


def test_each_discovery_has_its_ending_and_a_nightly_job(shards):
    folder = Path(__file__).parents[1] / "docs" / "discoveries"
    scripts = {script.stem for script in folder.glob("*.py")}
    assert set(tomllib.loads((folder / "endings.toml").read_text())) == scripts
    run = {script.stem for name in backends.names() for script in shards.scripts_of(name)}
    assert run == scripts
