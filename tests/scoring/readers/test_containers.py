import bz2
import gzip
import io
import lzma
import struct
import tarfile
import unicodedata
import zipfile

import pytest

from scoring.findings import Refused
from scoring.readers import Limits, read_run, unpack
from scoring.run_files import open_path
from tests.run_files import (
    BRAT,
    CLEAN,
    INPUTS,
    PROFILE,
    TEXTS,
    XML,
    assert_clean,
    codes,
    read,
    refused,
    spans_of,
    tarred,
    zipped,
)

TSV = (INPUTS / "runs" / "run.tsv").read_bytes()
JSONL = (INPUTS / "runs" / "run.jsonl").read_bytes()
WORKBOOK = zipped({"[Content_Types].xml": "<Types/>", "xl/workbook.xml": "<workbook/>"})
RAR = b"Rar!\x1a\x07\x00"
CLUTTER = {
    "README.md": "# Our run\n\ndocument, label, start, end\nare the columns.",
    "README.txt": "hello",
    "metrics.json": '{"id": "run-1", "f1": 0.9, "start_time": 5, "labels": []}',
    "config.json": '{"file": "model.bin", "labels": ["PAIS"], "doc_stride": 128}',
    "log.jsonl": '{"step": 1}\n{"step": 2}\n',
    "scores.csv": "document,tp,fp,fn\nnota-1,6,0,1\nnota-4,0,0,0\n",
    "by-label.csv": "label,precision\nPAIS,1.0\n".encode("utf-16"),
    "model.bin": bytes(range(256)) * 9,
    "notes.xlsx": WORKBOOK,
    "tag.py": "print('é')".encode("cp1252"),
    ".git/nota-1.ann": "rubbish",
}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


UPLOADS = {
    "stored": zipped(BRAT, zipfile.ZIP_STORED),
    "bzip2 zip": zipped(BRAT, zipfile.ZIP_BZIP2),
    "lzma zip": zipped(BRAT, zipfile.ZIP_LZMA),
    "tar": tarred(under(".", BRAT)),
    "tar.xz": tarred(BRAT, "xz"),
    "pax names": tarred(under("é" * 200, BRAT), "gz"),
    "gnu names": tarred(under("a" * 200, BRAT), "gz", tarfile.GNU_FORMAT),
    "ustar names": tarred(under("a" * 120, BRAT), "", tarfile.USTAR_FORMAT),
    "tar.bz2 in zip": {"deep/run.tar.bz2": tarred(BRAT, "bz2")},
    "zip in tar, no suffix": tarred({"run": zipped(XML)}, "gz"),
    "gzip of zip": gzip.compress(zipped(BRAT)),
    "gzip of table": gzip.compress(TSV),
    "bzip2 of lines": bz2.compress(JSONL),
    "xz of table in zip": {"run.tsv.xz": lzma.compress(TSV)},
    "gzip of each file": {f"{name}.gz": gzip.compress(content.encode()) for name, content in BRAT.items()},
    "brat among clutter": BRAT | CLUTTER | {"old.rar": RAR},
    "table among clutter": CLUTTER | {"out/run.tsv": TSV},
    "lines among clutter": CLUTTER | {"run.json": JSONL},
    "table named .txt": {"predictions.txt": TSV, "nota-1.txt": "a text"},
    "table without a suffix": {"predictions": TSV},
    "brat and XML alike": under("brat", BRAT) | under("xml", XML),
    "brat and a table alike": BRAT | {"run.tsv": TSV},
    "half brat, half XML": {"nota-1.ann": BRAT["nota-1.ann"]}
    | {k: v for k, v in XML.items() if "1" not in k},
    "saved by Notepad": {f"{name}.txt": content for name, content in BRAT.items()},
    "upper-case names": {name.upper(): content for name, content in BRAT.items()},
    "parent paths": under("../..", BRAT),
    "another copy of the texts": BRAT | {f"{name}.txt": "not the text" for name in TEXTS},
    "beside the released XML": BRAT | {f"{name}.xml": "<r><TEXT>x</TEXT></r>" for name in TEXTS},
}


@pytest.mark.parametrize("upload", UPLOADS.values(), ids=UPLOADS)
def test_containers_are_told_by_content(upload):
    assert_clean(upload, name="upload.bin")


def test_zip64(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    upload = zipped(BRAT)
    assert b"PK\6\6" in upload
    assert_clean(upload)


def test_a_folder_is_read_without_its_links(tmp_path):
    run = tmp_path / ".hidden-parent" / "run"
    (run / "more").mkdir(parents=True)
    (run / "more" / "run.zip").write_bytes(zipped(BRAT))
    (run / "nota-2.ann").write_bytes(BRAT["nota-2.ann"].encode())
    (tmp_path / "secret").write_text("rubbish")
    (run / "nota-1.ann").symlink_to(tmp_path / "secret")
    (run / "loop").symlink_to(run)
    assert spans_of(read_run(run, PROFILE, TEXTS)) == CLEAN


def zip_link(name):
    link = zipfile.ZipInfo(name)
    link.external_attr = 0o120777 << 16
    return {link: "elsewhere"}


def test_links_in_a_zip_are_skipped_with_a_warning():
    assert_clean(BRAT | zip_link("link/nota-1.ann"), ["skipped-file"])
    assert_clean(BRAT | zip_link("nota-1.txt") | zip_link("README.md") | zip_link(".venv/python"))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_a_linked_half_of_a_table_is_not_lost_in_silence(kind):
    link = tarfile.TarInfo("second-half.tsv")
    link.type, link.linkname = kind, "elsewhere.tsv"
    (warning,) = read(link.tobuf() + tarred({"first-half.tsv": TSV})).warnings
    assert (warning.code, warning.file) == ("skipped-file", "second-half.tsv")


def test_a_folder_that_is_packed_for_the_site_keeps_its_links(tmp_path):
    (tmp_path / "first-half.tsv").write_bytes(TSV)
    (tmp_path / "second-half.tsv").symlink_to("first-half.tsv")
    with open_path(tmp_path) as packed:
        assert codes(read(packed.read())) == codes(read_run(tmp_path, PROFILE, TEXTS)) == ["skipped-file"]


@pytest.mark.parametrize("padding", [4, 8, 10240])
@pytest.mark.parametrize(
    "upload",
    [zipped(BRAT), *(tarred(BRAT, each) for each in ("gz", "bz2", "xz"))],
    ids=["zip", "gz", "bz2", "xz"],
)
def test_an_archive_written_to_a_pipe_may_be_padded(upload, padding):
    assert_clean(upload + bytes(padding))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "content"), [("nota-1.ann", ""), ("run.tsv", TSV.replace(b"CALLE", b"PAIS"))]
)
def test_the_same_path_twice_is_named(name, content):
    files = {"run.tsv": TSV} if name == "run.tsv" else BRAT
    error = refused(files | {zipfile.ZipInfo(name): content})
    assert error.code == "duplicate-document"
    assert f"holds {name} twice" in error.message


@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(files, "gz")])
def test_a_bundle_is_unpacked_whole_under_composed_names(pack):
    files = {"task.toml": b"x", unicodedata.normalize("NFD", "guía/oro.zip"): zipped(BRAT), ".keep": b""}
    expected = {unicodedata.normalize("NFC", name): content for name, content in files.items()}
    assert dict(unpack(io.BytesIO(pack(files)))) == expected


@pytest.mark.parametrize("kind", [tarfile.LNKTYPE, tarfile.SYMTYPE, "zip"])
def test_an_archive_that_is_unpacked_whole_is_refused_for_a_link(kind):
    link = tarfile.TarInfo("b.tsv")
    link.type, link.linkname = kind, "a.tsv"
    files = {"a.tsv": TSV}
    upload = zipped(files | zip_link("b.tsv")) if kind == "zip" else link.tobuf() + tarred(files)
    with pytest.raises(Refused, match="This is a link") as caught:
        list(unpack(io.BytesIO(upload)))
    assert caught.value.errors[0].file == "b.tsv"


def test_a_bundles_unflagged_names_are_utf8():
    upload = zipped({"gu##a.txt": b"x"}).replace(b"##", "í".encode())
    assert dict(unpack(io.BytesIO(upload))) == {"guía.txt": b"x"}


@pytest.mark.parametrize(
    ("upload", "code"),
    [(b"text", "unreadable-file"), (zipped(BRAT)[:-30], "unreadable-file"), (zipped(BRAT), "limit-exceeded")],
)
def test_a_bundle_is_refused_like_a_run(upload, code):
    with pytest.raises(Refused) as caught:
        list(unpack(io.BytesIO(upload), Limits(files=3)))
    assert caught.value.errors[0].code == code


def test_a_path_that_is_not_there(tmp_path):
    with pytest.raises(Refused, match="No such file"):
        read_run(tmp_path / "run.zip", PROFILE, TEXTS)


@pytest.mark.parametrize(("name", "content"), [("nota-2.ann", BRAT), ("nota-2.xml", XML)])
def test_one_file_alone(name, content):
    reading = read(content[name], name=name)
    assert spans_of(reading)["nota-2"] == CLEAN["nota-2"]
    assert codes(reading) == ["missing-document"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437", "cp850", "decomposed"])
def test_accented_names(encoding):
    name = "Íker" if encoding != "cp437" else "niño"
    written = (
        unicodedata.normalize("NFD", name).encode() if encoding == "decomposed" else name.encode(encoding)
    )
    stand_in = "#" * len(written)
    upload = zipped({f"{stand_in}.ann": "T1\tPAIS 0 4\tPerú"}).replace(stand_in.encode(), written)
    assert spans_of(read(upload, {name: "Perú"})) == {name: [(0, 4, "PAIS")]}


OTHER_RUN = BRAT | {"nota-4.ann": "T1\tPAIS 0 3\tExp"}


@pytest.mark.parametrize(
    "upload",
    [
        under("brat/Subtask1", BRAT) | under("xml/subtask1", XML) | under("brat/subtask10", OTHER_RUN),
        {"subtask1.zip": zipped(BRAT), "subtask2.zip": zipped(OTHER_RUN)},
        {"subtask1.tsv": TSV} | under("subtask2", OTHER_RUN),
        BRAT | {"subtask1/README.md": "empty"},
        {"subtask1/run.txt": TSV} | under("subtask2", OTHER_RUN),
        {"subtask1/predictions": JSONL} | under("subtask2", OTHER_RUN),
    ],
)
def test_the_track_picks_its_folder(upload):
    assert_clean(upload, folder="subtask1")


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"subtask1/nota-1.txt": TEXTS["nota-1"]}, "no-documents"),
        ({"subtask1/run.xlsx": WORKBOOK}, "unreadable-file"),
        ({"subtask1.rar": RAR}, "unreadable-file"),
    ],
)
def test_another_track_never_stands_in_for_an_unusable_folder(files, code):
    assert refused(files | under("subtask2", BRAT), folder="subtask1").code == code


def test_an_archive_that_may_hold_the_rest_of_a_table_is_named():
    reading = read({"first-half.tsv": TSV, "second-half.rar": RAR, "paper.xlsx": WORKBOOK})
    assert spans_of(reading) == CLEAN
    (warning,) = reading.warnings
    assert (warning.code, warning.file, warning.count) == ("unopened-archive", "second-half.rar", 1)
    assert "RAR" in warning.message


def test_a_web_page_under_an_archives_name():
    assert refused("<!DOCTYPE html><html>Not found</html>", name="run.zip").code == "unreadable-file"


def test_two_runs_are_refused_by_folder():
    error = refused(under("a", BRAT) | under("b", OTHER_RUN))
    assert (error.code, error.count) == ("duplicate-document", 1)
    assert "a/nota-4.ann and b/nota-4.ann" in error.message


def with_zip_field(offset, value):
    upload = bytearray(zipped(BRAT))
    struct.pack_into("<H", upload, upload.index(b"PK\1\2") + offset, value)
    return bytes(upload)


UNREADABLE = {
    "workbook": (WORKBOOK, "Save the sheet as CSV"),
    "workbook in a zip": ({"run.xlsx": WORKBOOK}, "Save the sheet as CSV"),
    "old workbook": (b"\xd0\xcf\x11\xe0" + bytes(600), "Save the sheet as CSV"),
    "rar": (b"Rar!\x1a\x07\x01\x00", "RAR"),
    "7z in a zip": ({"run.7z": b"7z\xbc\xaf\x27\x1c"}, "7z"),
    "encrypted": (with_zip_field(8, 1), "password"),
    "deflate64": (with_zip_field(10, 9), "method 9"),
    "wrong checksum": (with_zip_field(16, 0), "damaged"),
    "tar cut between files": (tarred(BRAT)[:1024], "cut short"),
    "tar cut in a header": (tarred(BRAT)[:1100], "cut short"),
    "tar with a damaged header": (tarred(BRAT)[:1024] + b"x" + tarred(BRAT)[1025:], "damaged"),
    "tar with a huge header": (tarred({"é" * 10**6: ""}), "damaged"),
    "two tars end to end": (tarred(BRAT) * 2, "damaged"),
    "tar.gz without its checksum": (tarred(BRAT, "gz")[:-4], "cut short"),
    "inner zip cut": ({"run.zip": zipped(BRAT)[:-30]}, "cut short"),
    "empty": (b"", "empty"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "no known format"),
    "prose": ("Dear organizers,\nhere is our run.", "no known format"),
}


@pytest.mark.parametrize(("upload", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_unreadable_files_name_their_cause(upload, cause):
    error = refused(upload)
    assert error.code == "unreadable-file"
    assert cause in error.message


def test_what_was_found_instead():
    assert "model.bin" in refused({"model.bin": b"\0\1"}).message
    assert "one of the texts" in refused(TEXTS["nota-1"], name="nota-1.txt").message
    assert refused(zipped({})).code == "no-documents"


def understated(content):
    """A zip that declares one byte for its only file."""
    upload = bytearray(zipped({"nota-1.ann": content}))
    struct.pack_into("<L", upload, upload.index(b"PK\1\2") + 24, 1)
    return bytes(upload)


BLANK = "\n" * 5000
LIMITS = {
    "upload": (zipped(BRAT), {"upload_bytes": 100}, "upload limit of 100 bytes"),
    "one file": (understated(BLANK), {"file_bytes": 4999}, "4,999 bytes for one file"),
    "one unwanted file": (BRAT | {"other.ann": BLANK}, {"file_bytes": 4999}, "for one file"),
    "one file in a tar": (tarred({"x": BLANK}, "xz"), {"file_bytes": 4999}, "for one file"),
    "one compressed file": (bz2.compress(BLANK.encode()), {"file_bytes": 4999}, "for one file"),
    "unpacked": (dict.fromkeys(BRAT, BLANK), {"unpacked_bytes": 19_999}, "Unpacked"),
    "files in a zip": (BRAT, {"files": 3}, "3 files"),
    "entries, before they are listed": (
        dict.fromkeys(map("{}/".format, range(200)), ""),
        {"files": 3},
        "3 files",
    ),
    "files in a tar": (tarred(BRAT), {"files": 3}, "3 files"),
    "brat spans": (BRAT, {"spans": 14}, "14 spans"),
    "XML spans": (XML, {"spans": 14}, "14 spans"),
    "rows": (TSV, {"spans": 14}, "14 spans"),
    "JSON spans": (JSONL, {"spans": 14}, "14 spans"),
    "spans, counted roughly": ({"nota-1.ann": "T1\tPAIS 0 1\n" * 10**5}, {"spans": 99}, "99 spans"),
    "depth": ({"a.zip": zipped({"b.tgz": tarred(BRAT, "gz")})}, {}, "depth limit of 2"),
    "layers": (gzip.compress(gzip.compress(gzip.compress(gzip.compress(TSV)))), {}, "depth limit of 2"),
}


@pytest.mark.parametrize(("upload", "limits", "named"), LIMITS.values(), ids=LIMITS)
def test_a_refusal_names_the_limit(upload, limits, named):
    error = refused(upload, limits=Limits(**limits))
    assert error.code == "limit-exceeded"
    assert named in error.message


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_upload_may_reach_every_limit(pack):
    upload, sizes = pack(BRAT), [len(content.encode()) for content in BRAT.values()]
    assert_clean(upload, limits=Limits(len(upload), sum(sizes), 4, max(sizes), 15, 1))


def test_files_of_other_documents_are_not_read():
    class Counting(io.BytesIO):
        count = 0

        def read(self, size=-1):
            data = super().read(size)
            self.count += len(data)
            return data

    stream = Counting(zipped({"other.ann": "x" * 10**6} | BRAT, zipfile.ZIP_STORED))
    read_run(stream, PROFILE, TEXTS)
    assert stream.count < 10**5


def test_limits_come_from_the_environment():
    assert Limits.from_environment({"SPANBOARD_MAX_ARCHIVE_DEPTH": "3"}) == Limits(depth=3)
    with pytest.raises(Refused, match="SPANBOARD_MAX_FILE_BYTES"):
        Limits.from_environment({"SPANBOARD_MAX_FILE_BYTES": "5 MB"})


def test_damaged_headers_are_refused():
    content = bytearray(zipped(BRAT))
    # The version that is needed to extract the first file: one that does not exist.
    content[content.index(b"PK\1\2") + 6] = 99
    with pytest.raises(Refused) as caught:
        read(bytes(content))
    assert caught.value.errors[0].code == "unreadable-file"
