"""The RecordIO reader and writer, on good files and on damaged ones."""

import gc
import os
import pickle
import struct
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from observe import PATIENCE, descriptors

from loadercheck.loaders.reference import (
    Loader,
    RecordIODataset,
    RecordIOWriter,
    pack_image,
    unpack_image,
)
from loadercheck.loaders.reference.recordio import MAGIC, RecordIOError

# The records start at 0, 16, 24 and 60. The third has parts at 24, 36 and 44.
PAYLOADS = [b"first", b"", b"left" + MAGIC + MAGIC + b"right", b"x" + MAGIC]


def write(path, payloads):
    with RecordIOWriter(path) as writer:
        for payload in payloads:
            writer.write(payload)
    return path


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "data.rec", PAYLOADS)


@pytest.fixture
def index(path):
    return path.with_suffix(".idx")


def test_the_bytes_on_disk(path, index):
    assert path.read_bytes() == bytes.fromhex(
        "0a23d7ce 05000000 6669727374000000"
        "0a23d7ce 00000000"
        "0a23d7ce 04000020 6c656674  0a23d7ce 00000040  0a23d7ce 05000060 7269676874000000"
        "0a23d7ce 05000000 780a23d7ce000000"
    )
    assert index.read_bytes() == b"0\t0\n1\t16\n2\t24\n3\t60\n"


def test_it_indexes_like_a_list(path):
    records = RecordIODataset(path)
    assert (len(records), list(records)) == (4, PAYLOADS)
    assert (records[-1], records[np.uint8(2)]) == (PAYLOADS[-1], PAYLOADS[2])
    with pytest.raises(IndexError, match=r"data\.rec has 4 records"):
        records[-5]


def test_workers_read_it(path, anywhere):
    assert list(Loader(RecordIODataset(path), 2, **anywhere)) == [PAYLOADS[:2], PAYLOADS[2:]]


def test_threads_that_read_in_lockstep_do_not_disturb_each_other(path):
    barrier = threading.Barrier(2, timeout=PATIENCE)

    class Lockstep(RecordIODataset):
        def read_at(self, offset, size):
            barrier.wait()
            return super().read_at(offset, size)

    records = Lockstep(path)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(records.__getitem__, [0, 3])) == [PAYLOADS[0], PAYLOADS[3]]
    assert os.lseek(records.fd, 0, os.SEEK_CUR) == 0


def test_a_pickle_works_from_another_folder_after_the_original_is_closed(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with RecordIODataset("data.rec") as records:
        pickled = pickle.dumps(records)
    monkeypatch.chdir("/")
    assert list(pickle.loads(pickled)) == PAYLOADS
    with pytest.raises(ValueError, match="closed"):
        records[0]


def test_dropping_it_closes_the_file(path):
    records = RecordIODataset(path)
    assert str(path) in descriptors()
    del records
    assert str(path) not in descriptors()


@pytest.mark.parametrize(
    "text",
    [
        b"0\t16\r\n1\t0\r\n",
        b"\xef\xbb\xbf0\t16\n1\t0\n",
        b"\xef\xbb\xbf\n0\t16\n \n1\t0\n\n",
        b"0   16 \n  1 0",
        b"a cat.jpg\t16\ncaf\xe9\t0\n",
        b"7\t16\n7\t0\n",
    ],
    ids=["crlf", "bom", "blank lines", "spaces", "text keys", "repeated keys"],
)
def test_an_untidy_index_reads_like_a_clean_one(path, index, text):
    index.write_bytes(text)
    assert list(RecordIODataset(path, subset=True)) == [PAYLOADS[1], PAYLOADS[0]]


@pytest.mark.parametrize("line", ["16", "1\t-4", "1\t1.6", "1\t1_6", "1\t\xb2", "1\t" + "9" * 19])
def test_a_bad_line_is_named(path, index, line):
    index.write_text(f"0\t0\n{line}\n", encoding="utf-8")
    with pytest.raises(RecordIOError, match=r"data\.idx, line 2"):
        RecordIODataset(path)


@pytest.mark.parametrize(
    "line", ["1\t24\t16", "1 24 16", "1\t24 16", "1 24\t16\t0", "a\t24\tb\t16"]
)
def test_a_further_column_of_numbers_is_refused(path, index, line):
    index.write_text(f"{line}\n")
    with pytest.raises(RecordIOError, match="line 1: expected a key and an offset"):
        RecordIODataset(path)


@pytest.mark.parametrize("line", ["photo 24\t16", "a photo 16", "1\tcat.jpg\t16", "1\t\t16\t"])
def test_a_key_may_have_several_words(path, index, line):
    index.write_text(f"{line}\n")
    assert list(RecordIODataset(path, subset=True)) == [PAYLOADS[1]]


@pytest.mark.parametrize("text", ["", "\n \n"])
def test_an_empty_index_suits_only_an_empty_file(path, index, text):
    index.write_text(text)
    with pytest.raises(RecordIOError, match=r"data\.idx lists no records"):
        RecordIODataset(path)
    path.write_bytes(b"")
    assert len(RecordIODataset(path)) == 0


def test_an_offset_that_is_cut_to_that_of_another_record_is_refused(tmp_path):
    with RecordIOWriter(tmp_path / "data.rec") as writer:
        for number in range(11):
            writer.write(b"%4d" % number)
    index = tmp_path / "data.idx"
    index.write_text(index.read_text().removesuffix("0\n"))  # 120 becomes 12.
    with pytest.raises(RecordIOError, match="cut short"):
        RecordIODataset(tmp_path / "data.rec")


@pytest.mark.parametrize("suffix", [".idx", ".rec"])
def test_a_missing_file_is_named_and_the_half_built_reader_goes_quietly(path, suffix, monkeypatch):
    complaints = []
    monkeypatch.setattr(sys, "unraisablehook", complaints.append)
    path.with_suffix(suffix).unlink()
    with pytest.raises(FileNotFoundError, match=f"data{suffix}"):
        RecordIODataset(path)
    gc.collect(1)
    assert complaints == []


@pytest.mark.parametrize("offset", [2, 4, 36, 44, 76, 10**17])
def test_a_bad_offset_is_named_even_at_a_later_part(path, index, offset):
    index.write_text(f"0\t{offset}\n")
    with pytest.raises(RecordIOError, match=rf"data\.rec, record 0, offset {offset}:"):
        RecordIODataset(path, subset=True)[0]


def test_a_cut_at_any_byte_spoils_only_the_records_that_it_reaches(path):
    records = RecordIODataset(path)
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        for number, end in enumerate([13, 24, 57, 73]):
            if end <= size:
                assert records[number] == PAYLOADS[number]
            else:
                with pytest.raises(RecordIOError, match=rf"data\.rec, record {number}, offset"):
                    records[number]


@pytest.mark.parametrize("length", [2**29 - 1, 2_000_000, 0])
def test_a_corrupt_length_allocates_nothing_even_if_the_file_is_long_enough(tmp_path, length):
    path = write(tmp_path / "data.rec", [b"small", bytes(4_000_000)])
    overwrite(path, 4, struct.pack("<I", length))
    records = RecordIODataset(path)
    tracemalloc.start()
    try:
        with pytest.raises(RecordIOError, match=f"offset 0: the frame claims {length} bytes"):
            records[0]
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()


def test_a_damaged_record_does_not_spoil_the_one_before_it(path, index):
    index.write_text("0\t16\n1\t0\n2\t24\n3\t60\n")
    overwrite(path, 16, b"junk")
    assert RecordIODataset(path)[1] == PAYLOADS[0]


def test_the_writer_refuses_what_it_could_not_read_back(tmp_path):
    with pytest.raises(ValueError, match="both"):
        RecordIOWriter(tmp_path / "data.idx")
    with RecordIOWriter(tmp_path / "data.rec") as writer:
        for key in ("", "a\nb", "a\tb"):
            with pytest.raises(ValueError, match="key"):
                writer.write(b"x", key)
        with pytest.raises(ValueError, match="512 MiB"):
            writer.write(np.broadcast_to(np.uint8(0), 1 << 29))
        writer.write(b"kept", "a key")
    assert list(RecordIODataset(tmp_path / "data.rec")) == [b"kept"]


@pytest.mark.parametrize(
    "names", ["a.rec.0 a.rec.1", "a.train a.val", "a.rec a.bin", "a.0.rec a.0.x"]
)
def test_files_whose_names_differ_only_at_the_end_have_an_index_each(tmp_path, names):
    first, second = (tmp_path / name for name in names.split())
    write(first, PAYLOADS)
    write(second, PAYLOADS[:1])
    assert (list(RecordIODataset(first)), list(RecordIODataset(second))) == (PAYLOADS, PAYLOADS[:1])


def test_the_writer_does_not_take_another_files_index(path):
    with pytest.raises(ValueError, match=r"index of .*data\.rec: pass index_path"):
        RecordIOWriter(path.with_suffix(""))
    assert list(RecordIODataset(path)) == PAYLOADS


def test_an_index_in_place_of_any_suffix_is_still_found(path):
    assert list(RecordIODataset(path.rename(path.with_suffix(".bin")))) == PAYLOADS


@pytest.mark.parametrize("lost", range(4))
def test_an_index_that_lacks_a_record_is_refused_unless_it_is_meant_to(path, index, lost):
    lines, rest = index.read_text().splitlines(keepends=True), list(PAYLOADS)
    del lines[lost], rest[lost]
    index.write_text("".join(lines))
    with pytest.raises(RecordIOError, match=r"lacks the record.*subset=True"):
        list(RecordIODataset(path))
    assert list(RecordIODataset(path, subset=True)) == rest
    assert list(RecordIODataset(path, index.rename(index.with_name("some.idx")))) == rest


def test_image_headers():
    assert pack_image(1.0, b"jpg", 2, 3) == struct.pack("<IfQQ", 0, 1, 2, 3) + b"jpg"
    assert unpack_image(pack_image(1.5, b"jpg", 2, 3)) == (1.5, b"jpg", 2, 3)
    record = unpack_image(pack_image([1, 2.5], b"jpg"))
    assert (record.label.tolist(), record.data) == ([1, 2.5], b"jpg")
    with pytest.raises(RecordIOError, match="claims 2 labels"):
        unpack_image(pack_image([1, 2], b"")[:-1])


@pytest.mark.parametrize("wrong", [{"label": []}, {"label": "cat"}, {"id": -1}, {"id2": 1 << 64}])
def test_a_bad_image_header_is_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        pack_image(**{"label": 0, "data": b"", **wrong})
