"""`--dataset` on loaders, streams and ranks. `tox -e diagnosis` adds the other libraries."""

import importlib.util

import pytest

pytestmark = pytest.mark.frameworks
RANKS = "--ranks=2"


def failures(command, target, *words):
    outcome = command.run(f"--dataset={target}", *words)
    assert outcome.cells, outcome.output
    failed = {cell["reproducer"] for cell in outcome.cells if not cell["as_expected"]}
    assert outcome.status == bool(failed), outcome.output
    return {name.removeprefix("dataset_") for name in failed}, outcome.output


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ("SharesAShuffleBuffer", []),
        ("NoiseByWorker", ["dataset_draws_differ", "dataset_stream_divided"]),
        ("Endless", ["dataset_stream_divided"]),
        ("ready", []),
        ("loader_that_seeds", []),
        ("loader_that_weighs", ["dataset_sampler_covers"]),
        ("persistent_loader_seeded_by_id", ["dataset_draws_differ"]),
        ("ByRank", [RANKS]),
        ("distributed_loader", [RANKS]),
    ],
)
def test_a_healthy_job_is_clear(command, job, words):
    failed, output = failures(command, f"jobs_on_torch:{job}", *words)
    assert not failed, output


@pytest.mark.parametrize(
    ("job", "check", "said"),
    [
        ("Undivided", "stream_divided", "repeated 240, going by sample['id']"),
        ("UndividedWithNoId", "stream_divided", "repeated 240"),
        ("EachShufflesItsOwn", "stream_divided", "lost "),
        ("EndlessAndUndivided", "stream_divided", "rows with the same sample['id']"),
        ("CopiedNoise", "draws_differ", "Culprit: dataset.noise"),
        ("Remembers", "memory_level", "Remembers.history (list) grew"),
        ("loader_seeded_by_id", "draws_differ", "worker_init_fn=seed_by_id"),
        ("loader_that_keeps", "memory_level", "jobs_on_torch.BATCHES"),
        ("loader_with_one_shuffle", "sampler_covers", "loader.sampler (OneShuffle)"),
        ("splits", "draws_differ", "across epochs (['train'])"),
        ("HoldsALock", "finishes", "in __getitem__\n       self.lock.acquire()"),
        ("Rows", "ranks_divided", "repeated 240"),
        ("ready", "ranks_divided", "repeated 256"),
        ("distributed_loader_seeded_by_rank", "ranks_divided", "lost "),
        ("by_rank_with_a_row_over", "ranks_in_step", "[31, 30]"),
        ("by_rank_with_one_seed", "ranks_draw_apart", "torch's global generator"),
    ],
)
def test_finding(command, job, check, said):
    words = [f"dataset_{check}", "--workers=2", *[RANKS] * check.startswith("ranks")]
    failed, output = failures(command, f"jobs_on_torch:{job}", *words)
    assert (failed, said in output) == ({check}, True), output


@pytest.mark.skipif(not importlib.util.find_spec("lmdb"), reason="needs `tox -e diagnosis`")
@pytest.mark.parametrize(
    ("healthy", "sick", "check", "said"),
    [
        ("Frame", "FrameThatLogs", "memory_level", "dataset.log"),
        ("hub_stream", "WrappedHubStream", "stream_divided", "repeated 300"),
        ("Tokenized", "TokenizedWithOneMask", "draws_differ", "masking"),
        ("Hdf5", "Hdf5ThroughAFileObject", "shares_no_offset", "dataset.file"),
        ("Lmdb", "LmdbThatKeepsValues", "memory_level", "kept"),
        ("Parquet", "ParquetThatRoundsDown", "stream_divided", "lost 60"),
        ("images_seeded_in_each_worker", "Images", "draws_differ", "dataset.transform"),
        ("Http", "HttpWithOneSession", "shares_no_offset", "dataset.session (Session)"),
        ("data_module", "data_module_seeded_by_id", "draws_differ", ".train_dataloader()"),
        ("hub_splits", None, None, None),
    ],
)
def test_a_library(command, healthy, sick, check, said):
    failed, output = failures(command, f"jobs_with_libraries:{healthy}")
    assert not failed, output
    if sick:
        failed, output = failures(command, f"jobs_with_libraries:{sick}")
        assert (failed, said in output) == ({check}, True), output
