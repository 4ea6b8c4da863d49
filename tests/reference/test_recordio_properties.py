"""Round trips of generated records, and the parser on arbitrary damage."""

import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from loadercheck.loaders.reference import RecordIODataset, RecordIOWriter, pack_image, unpack_image
from loadercheck.loaders.reference.recordio import MAGIC, RecordIOError

repeatable = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)


def joined(*pieces):
    return st.lists(st.one_of(*pieces), max_size=8).map(b"".join)


# Random bytes would never hold the magic number, where all the difficulty is.
payloads = joined(st.sampled_from([MAGIC, MAGIC[:3], b"word"]), st.binary(max_size=5))
records = st.lists(payloads, min_size=1, max_size=5)
headers = st.builds(
    lambda flag, length: MAGIC + struct.pack("<I", flag << 29 | length),
    st.integers(0, 7),
    st.sampled_from([0, 0, 1, 4, 8, 2**29 - 1]),
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("records") / "data.rec"


def fresh(path):
    """Overwriting a file in place makes some file systems wait for the disk."""
    path.unlink(missing_ok=True)
    path.with_suffix(".idx").unlink(missing_ok=True)
    return path


def write(path, written):
    with RecordIOWriter(fresh(path)) as writer:
        for payload in written:
            writer.write(payload)
    return path.read_bytes()


def read(path, data, offsets):
    """Return each record, or None where there is an error that says where."""
    fresh(path).write_bytes(data)
    path.with_suffix(".idx").write_text("".join(f"key\t{offset}\n" for offset in offsets))
    with RecordIODataset(path) as dataset:
        outcomes = []
        for number in range(len(dataset)):
            try:
                outcomes.append(dataset[number])
            except RecordIOError as error:
                outcomes.append(str(error))
    for number, outcome in enumerate(outcomes):
        assert isinstance(outcome, bytes) or outcome.startswith(f"{path}, record {number}, offset")
    return [outcome if isinstance(outcome, bytes) else None for outcome in outcomes]


@repeatable
@given(records)
def test_records_come_back_and_no_other_offset_gives_one(path, written):
    data = write(path, written)
    assert list(RecordIODataset(path)) == written
    assert [each for each in read(path, data, range(len(data) + 4)) if each is not None] == written


@repeatable
@given(records, st.data())
def test_damage_to_one_byte_reaches_only_its_own_record(path, written, choices):
    data = bytearray(write(path, written))
    offsets = list(RecordIODataset(path).offsets)
    place = choices.draw(st.integers(0, len(data) - 1))
    data[place] ^= choices.draw(st.integers(1, 255))
    hit = sum(offset <= place for offset in offsets) - 1
    got = read(path, data, offsets)
    assert got[:hit] + got[hit + 1 :] == written[:hit] + written[hit + 1 :]
    if place - offsets[hit] < len(MAGIC):
        assert got[hit] is None


@repeatable
@given(joined(headers, headers, st.just(b"word"), st.binary(max_size=8)))
def test_any_file_gives_bytes_that_it_holds_or_an_error(path, data):
    for record in read(path, data, range(len(data) + 1)):
        assert record is None or all(part in data for part in record.split(MAGIC))


@repeatable
@given(joined(st.sampled_from([b"\t", b"\n", b"\r", b"12", b"k 4\n"]), st.binary(max_size=4)))
def test_any_index_gives_offsets_or_an_error(path, text):
    fresh(path).touch()
    path.with_suffix(".idx").write_bytes(text)
    try:
        outcome = RecordIODataset(path, subset=True).offsets
    except RecordIOError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert outcome.startswith(f"{path.with_suffix('.idx')}, line ")
    else:
        assert all(b"%d" % offset in text for offset in outcome)


@repeatable
@given(st.integers(0, 3) | st.integers(0, 2**32 - 1), st.binary(min_size=16, max_size=40))
def test_any_image_record_unpacks_to_what_it_holds_or_is_refused(count, rest):
    payload = struct.pack("<I", count) + rest
    if len(payload) < 24 + 4 * count:
        with pytest.raises(RecordIOError):
            unpack_image(payload)
    else:
        # Bytes 4 to 8 are the single label, which is ignored when there are several.
        again = pack_image(*unpack_image(payload))
        assert (again[:4], again[8:]) == (payload[:4], payload[8:])
