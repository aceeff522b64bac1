"""The sample run of tests/data/inputs, and ways to pack and read files in memory."""

import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from scoring.annotations import spans_by_document
from scoring.findings import Refused
from scoring.profile import load_profile
from scoring.readers import read_gold, read_run

INPUTS = Path(__file__).parent / "data" / "inputs"
PROFILE = load_profile("meddocan")
GOLD = read_gold(INPUTS / "gold.zip", PROFILE)
TEXTS = GOLD.texts


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def unzipped(name):
    with zipfile.ZipFile(INPUTS / name) as archive:
        return {member: archive.read(member).decode() for member in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, compression="", format=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}", format=format) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return out.getvalue()


def read(upload, texts=TEXTS, profile=PROFILE, **options):
    """Read bytes, a string, or a mapping of files as a zip."""
    data = zipped(upload) if isinstance(upload, dict) else as_bytes(upload)
    return read_run(io.BytesIO(data), profile, texts, **options)


def stream(content):
    return io.BytesIO(zipped(content) if isinstance(content, dict) else as_bytes(content))


def spans_of(reading):
    return spans_by_document(reading.spans, PROFILE)


def codes(reading):
    return [warning.code for warning in reading.warnings]


def refused(upload, texts=TEXTS, **options):
    """The first error that the upload gets."""
    with pytest.raises(Refused) as caught:
        read(upload, texts, **options)
    return caught.value.errors[0]


BRAT = unzipped("runs/clean.zip")
XML = unzipped("runs/xml.zip")
CLEAN = spans_of(read(BRAT))
ROWS = [
    (name, label, start, end, TEXTS[name][start:end])
    for name, spans in CLEAN.items()
    for start, end, label in spans
]


def assert_clean(upload, allowed=(), **options):
    reading = read(upload, **options)
    assert spans_of(reading) == CLEAN
    assert codes(reading) == list(allowed)
