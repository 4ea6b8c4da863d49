"""Forked workers do not share the offsets of a dataset's open files."""

import os
import tempfile
import zipfile

import numpy as np
import pytest
from observe import Log, flat, wait_until
from specimens import Calls

from loadercheck.loaders.reference import Loader


@pytest.fixture
def file(tmp_path):
    (tmp_path / "bytes").write_bytes(bytes(range(256)))
    with open(tmp_path / "bytes", "rb", buffering=0) as opened:
        yield opened


def raced(file, log):
    """Neither worker reads until both have moved their offset."""

    def read(index):
        file.seek(100 * index)
        log.add(index)
        wait_until(lambda: len(log.read()) == 2)
        return file.read(1)[0]

    return Calls(2, read)


def test_one_workers_seek_does_not_land_under_anothers_read(file, tmp_path):
    dataset = raced(file, Log(tmp_path / "log"))
    for _ in range(5):
        dataset = Calls(2, dataset.__getitem__)
    assert flat(Loader(dataset, num_workers=2)) == [0, 100]


def test_the_race_is_real_without_the_cure(file, tmp_path):
    class Worker(Loader.worker_class):
        def reopen_files(self, files):
            pass

    class Uncured(Loader):
        worker_class = Worker

    assert flat(Uncured(raced(file, Log(tmp_path / "log")), num_workers=2)) != [0, 100]


def test_a_deleted_file_is_cured_too(file, tmp_path):
    os.unlink(file.name)
    assert flat(Loader(raced(file, Log(tmp_path / "log")), num_workers=2)) == [0, 100]


def test_workers_start_at_the_parents_offset_and_do_not_move_it(file):
    file.seek(10)
    assert flat(Loader(Calls(4, lambda _: file.read(1)[0]), num_workers=2)) == [10, 10, 11, 11]
    assert file.tell() == 10


def test_a_half_read_text_file_streams_the_rest(tmp_path):
    (tmp_path / "lines").write_text("".join(f"{number}\n" for number in range(9000)))
    with open(tmp_path / "lines") as lines:
        assert next(lines) == "0\n"
        assert flat(Loader(map(int, lines), 500, num_workers=2)) == list(range(1, 9000))


def test_zip_and_npz(tmp_path):
    np.savez(tmp_path / "data.npz", **{str(i): np.full(2000, i) for i in range(100)})
    with np.load(tmp_path / "data.npz") as npz, zipfile.ZipFile(tmp_path / "data.npz") as archive:
        dataset = Calls(100, lambda i: (npz[str(i)][-1], archive.read(f"{i}.npy")[-8]))
        assert list(Loader(dataset, None, num_workers=2)) == [(i, i) for i in range(100)]
        assert dataset[7] == (7, 7)


@pytest.mark.parametrize("buffering", [0, -1])
@pytest.mark.parametrize("mode", ["w+b", "a+b"])
def test_a_file_that_is_open_for_update_is_cured_too(tmp_path, mode, buffering):
    with tempfile.TemporaryFile(mode, buffering) as file:
        file.write(bytes(range(256)))
        assert flat(Loader(raced(file, Log(tmp_path / "log")), num_workers=2)) == [0, 100]
        assert file.seek(0, os.SEEK_END) == 256


@pytest.mark.parametrize("buffering", [0, -1])
@pytest.mark.parametrize("mode", ["wb", "w+b", "a+b"])
def test_workers_that_log_to_a_file_overwrite_nothing(tmp_path, mode, buffering):
    with open(tmp_path / "log", mode, buffering) as log:
        dataset = Calls(6, lambda index: (log.write(bytes([index])), log.flush())[0])
        list(Loader(dataset, num_workers=2))
        dataset[6]
    assert sorted((tmp_path / "log").read_bytes()) == list(range(7))
