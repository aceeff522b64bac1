import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz_targets import FUZZ_SAMPLES, read_anything
from tests.run_files import BRAT, zipped

PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"',;<>&[]{}-.09T#\x80\xff"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"9" * 30, b"9" * 5000, b"\\ud800", b"null", b"1e999", b"sep=]\n"),
    *(b"]]>", b"<!DOCTYPE a>", b"&x;", b"<TEXT>", b"<TAGS/>", b"\xff" * 4, b"PK\5\6", b";1 2"),
    *(b"|t|", b"\tB-", b"-DOCSTART-\n", b"```\n", b"[]", b"{}", b"-1"),
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES) | st.binary(max_size=4)),
    min_size=1,
    max_size=6,
)
quick = settings(derandomize=True, deadline=None, database=None, max_examples=40)


@pytest.mark.slow
@pytest.mark.parametrize("name", FUZZ_SAMPLES)
@quick
@given(edits=EDITS, overwrite=st.booleans())
def test_a_damaged_file_gets_findings_and_no_traceback(name, edits, overwrite):
    data = FUZZ_SAMPLES[name]
    for place, removed, piece in edits:
        at = int(place * len(data))
        data = data[:at] + piece + data[at + (len(piece) if overwrite else removed) :]
    read_anything(name, data)


@quick
@given(name=st.sampled_from(list(FUZZ_SAMPLES)), data=st.binary(max_size=60))
def test_noise_gets_findings_and_no_traceback(name, data):
    read_anything(name, data)


def test_every_cut_of_a_zip_is_refused():
    whole = zipped(BRAT, zipfile.ZIP_STORED)
    for length in range(0, len(whole), 7):
        assert read_anything("run.zip", whole[:length]) == "unreadable-file"
