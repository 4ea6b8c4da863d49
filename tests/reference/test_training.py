"""Real training on two CPU ranks. `tox -e training` installs what this needs."""

import functools
import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from loadercheck.loaders.reference import Loader

if not all(map(find_spec, ["accelerate", "datasets", "lightning", "webdataset"])):
    pytest.skip("needs the packages of `tox -e training`", allow_module_level=True)

import webdataset

FRAMEWORKS = ["ddp", "lightning", "accelerate"]
SOURCES = ["map", "hugging face", "webdataset"]


def write_shards(folder):
    for shard in range(4):
        with webdataset.TarWriter(f"{folder}/{shard}.tar") as tar:
            for number in range(16 * shard, 16 * shard + 16):
                tar.write({"__key__": str(number), "cls": number})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Return a function that gives each rank's record of one run under a framework."""

    @functools.cache
    def launch(framework):
        folder = tmp_path_factory.mktemp(framework)
        write_shards(folder)
        command = [sys.executable, find_spec("training").origin, framework, folder]
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
        shared |= {"GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        with ExitStack() as stack:
            ranks = []
            for rank in "01":
                env = {**os.environ, **shared, "RANK": rank, "LOCAL_RANK": rank}
                ranks.append(stack.enter_context(subprocess.Popen(command, env=env, cwd=folder)))
                stack.callback(ranks[-1].kill)
            if any(rank.wait(600) for rank in ranks):
                return None
        return [json.loads((folder / f"{rank}.json").read_text()) for rank in "01"]

    def records(framework, run):
        assert launch(framework), "a rank failed: see the output of the first test that asked"
        return [results[run] for results in launch(framework)]

    return records


def assert_whole(ranks, length):
    assert ranks[0]["weights"] == ranks[1]["weights"]
    for first, second in zip(ranks[0]["epochs"], ranks[1]["epochs"], strict=True):
        assert len(first) == len(second)
        assert sorted(number for batch in first + second for number in batch) == list(range(length))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_torch_class_trains_on_every_sample_once(trained, framework, source):
    assert_whole(trained(framework, source), 64)
    if source != "webdataset":  # Its shuffle takes no notice of any seed.
        assert trained(framework, source) == trained(framework, f"{source}, torch")


@pytest.mark.parametrize("framework", ["ddp", "lightning"])
@pytest.mark.parametrize(("run", "length"), [("Loader, 65", 65), ("Loader, hugging face", 64)])
def test_loader_trains_on_every_sample_once(trained, framework, run, length):
    assert_whole(trained(framework, run), length)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_loader_that_would_give_each_rank_everything_refuses(trained, framework):
    for rank in trained(framework, "Loader, undivided"):
        assert "pass rank and world_size" in rank["refused"]


@pytest.mark.parametrize("source", ["map", "hugging face"])
def test_lightning_resumes_an_epoch_with_the_rest_of_its_batches(trained, source):
    resumed = trained("lightning", f"{source}, from step=11")
    for before, after in zip(trained("lightning", f"{source}, saving"), resumed, strict=True):
        assert after["epochs"] == [[], before["epochs"][1][3:]]
        assert after["weights"] == before["weights"]


@pytest.mark.parametrize("source", ["map", "hugging face"])
def test_lightning_resumes_after_an_epoch_with_a_whole_one(trained, source):
    # Not in the same order: Lightning starts the workers before it calls set_epoch().
    ranks = trained("lightning", f"{source}, from epoch=0")
    assert_whole([{**rank, "epochs": rank["epochs"][1:]} for rank in ranks], 64)


def test_every_rank_starts_again_if_the_first_cannot_replay_its_stream(trained):
    ranks = trained("lightning", "webdataset, from step=11")
    assert_whole([{**rank, "epochs": rank["epochs"][1:]} for rank in ranks], 64)


def test_loader_refuses_to_divide_a_shuffled_webdataset(tmp_path):
    write_shards(tmp_path)
    stream = webdataset.WebDataset(f"{tmp_path}/{{0..3}}.tar", shardshuffle=4).shuffle(100)
    with pytest.raises(RuntimeError, match="copies of the stream differ"):
        list(Loader(stream, 8, num_workers=2))
