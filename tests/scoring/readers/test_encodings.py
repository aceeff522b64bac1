import json

import pytest

from scoring.findings import Refused
from scoring.readers import read_gold
from tests.run_files import BRAT, PROFILE, assert_clean, codes, read, stream

TEXT = "Perú: Niño de Lugo. Fin"
STRAY = TEXT.encode() + b"\xa0"
LEGACY = TEXT.encode("cp1252")


def record(text, /, **mention):
    spans = [{"start": 14, "end": 18, "label": "TERRITORIO", **mention}]
    return json.dumps({"document": "a", "text": "TEXT", "spans": spans}).encode().replace(b"TEXT", text)


UNCONFIRMED = {
    "a stray byte": {"a.txt": STRAY, "a.ann": "T1\tTERRITORIO 14 18"},
    "a mention before the first accent": {"a.txt": STRAY, "a.ann": "T1\tPAIS 0 3\tPer\nT2\tTERRITORIO 14 18"},
    "a mention that is shifted": {"a.txt": STRAY, "a.ann": "T1\tTERRITORIO 14 18\tLugo"},
    "after a byte-order mark": {"a.txt": b"\xef\xbb\xbf" + STRAY, "a.ann": "T1\tTERRITORIO 15 19"},
    "in no known encoding": {"a.txt": "Ángel".encode() + b"\xa0", "a.ann": "T1\tPAIS 0 5"},
    "UTF-16 without a mark": {"a.txt": "Lugo".encode("utf-16-le"), "a.ann": "T1\tPAIS 0 1\tL"},
    "Windows-1252": {"a.txt": LEGACY, "spans.tsv": "document\tlabel\tstart\tend\na\tTERRITORIO\t14\t18"},
    "JSON": {"gold.jsonl": record(STRAY)},
    "XML": {"a.xml": b'<r><TEXT>%b</TEXT><TAGS><PAIS start="0" end="4"/></TAGS></r>' % STRAY},
    "CoNLL": {"gold.conll": "Niño\tO\nde\tO\nLugo\tB-TERRITORIO\n".encode() + b"\xbf\tO\n"},
}


@pytest.mark.parametrize("files", UNCONFIRMED.values(), ids=UNCONFIRMED)
def test_a_gold_text_that_is_not_utf8_and_unconfirmed_is_a_fault(files):
    [fault] = (each for each in read_gold(stream(files), PROFILE).warnings if each.code == "encoding")
    assert fault.file == next(iter(files))


def test_texts_that_are_given_apart_are_judged_too():
    gold = read_gold(stream({"a.ann": "T1\tTERRITORIO 14 18"}), PROFILE, texts=stream({"a.txt": STRAY}))
    assert codes(gold) == ["encoding"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": LEGACY, "a.ann": "T1\tTERRITORIO 14 18\tLugo"},
        {"a.txt": TEXT, "a.ann": "T1\tPAIS 0 4\tPerú".encode("cp1252")},
        {"gold.jsonl": record(LEGACY, text="Lugo")},
    ],
)
def test_a_mention_confirms_windows_1252(files):
    gold = read_gold(stream(files), PROFILE)
    assert (gold.texts, gold.warnings) == ({"a": TEXT}, ())
    assert [notice.code for notice in gold.notices] == ["encoding"]


@pytest.mark.parametrize(
    ("content", "line"), [("T1\tPAIS 0 3".encode("utf-16-le"), 1), (b"T1\tPAIS 0 3\nT2\tPAIS 4 5\t\x81", 2)]
)
def test_annotations_in_no_known_encoding_are_refused(content, line):
    with pytest.raises(Refused) as caught:
        read(BRAT | {"nota-4.ann": content})
    error = caught.value.errors[0]
    assert (error.code, error.file, error.line) == ("unreadable-file", "nota-4.ann", line)
    assert "Save it as UTF-8" in error.message


def test_an_empty_file_may_have_a_mark():
    assert_clean({name: content or "".encode("utf-16") for name, content in BRAT.items()})
