"""RecordIO agrees with MXNet byte for byte, in both directions."""

import random

import numpy as np
import pytest

from loadercheck.loaders.reference import RecordIODataset, RecordIOWriter, pack_image, unpack_image
from loadercheck.loaders.reference.recordio import MAGIC

recordio = pytest.importorskip("mxnet.recordio")


@pytest.fixture(scope="module")
def payloads():
    rng = random.Random(0)
    pieces = [MAGIC, MAGIC, MAGIC[:3], b"a", b"ab", b"word", bytes(4)]
    mixed = [b"".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(2000)]
    return [b"", MAGIC, MAGIC * 3, bytes(range(256)) * 4096 + MAGIC + b"end", *mixed]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, payloads):
    folder = tmp_path_factory.mktemp("records")
    theirs = recordio.MXIndexedRecordIO(str(folder / "theirs.idx"), str(folder / "theirs.rec"), "w")
    with RecordIOWriter(folder / "ours.rec") as ours:
        for key, payload in enumerate(payloads):
            theirs.write_idx(key, payload)
            ours.write(payload)
    theirs.close()
    return folder


@pytest.mark.parametrize("suffix", ["rec", "idx"])
def test_both_write_the_same_bytes(folder, suffix):
    assert (folder / f"ours.{suffix}").read_bytes() == (folder / f"theirs.{suffix}").read_bytes()


def test_we_read_what_mxnet_wrote(folder, payloads):
    assert list(RecordIODataset(folder / "theirs.rec")) == payloads


def test_mxnet_reads_what_we_wrote(folder, payloads):
    reader = recordio.MXIndexedRecordIO(str(folder / "ours.idx"), str(folder / "ours.rec"), "r")
    assert [reader.read_idx(key) for key in reader.keys] == payloads
    reader.close()


@pytest.mark.filterwarnings("ignore:tostring:DeprecationWarning")
@pytest.mark.parametrize("label", [3, -0.25, np.float32(7), [5], [1, 2.5, -3], np.arange(40)])
def test_image_headers_agree(label):
    ids, data = (7, 2**64 - 1), b"\xff\xd8image"
    theirs = recordio.pack(recordio.IRHeader(0, label, *ids), data)
    assert pack_image(label, data, *ids) == theirs
    header, their_data = recordio.unpack(pack_image(label, data, *ids))
    record = unpack_image(theirs)
    assert np.array_equal(header.label, label)
    assert np.array_equal(record.label, label)
    assert (header.id, header.id2, their_data) == (record.id, record.id2, record.data)
    assert (record.id, record.id2, record.data) == (*ids, data)
