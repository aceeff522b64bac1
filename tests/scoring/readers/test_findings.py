import json

import pytest

from scoring.findings import Phrase
from scoring.readers import read_gold, read_run
from tests.run_files import BRAT, PROFILE, ROWS, TEXTS, codes, read, refused, spans_of

COUNTS = {
    "characters": len,
    "utf8-bytes": lambda text: len(text.encode()),
    "utf16-units": lambda text: len(text.encode("utf-16-le")) // 2,
    "crlf": lambda text: len(text.replace("\n", "\r\n")),
    "bom": lambda text: len(text.removeprefix("\ufeff")),
    "bytes, crlf": lambda text: len(text.replace("\n", "\r\n").encode()),
    "bytes, bom": lambda text: len(text.removeprefix("\ufeff").encode()),
}


def drifted(count="characters", start_by=0, end_by=0, only=None):
    files = dict.fromkeys(only or BRAT, "")
    for name, label, start, end, mention in ROWS:
        if f"{name}.ann" in files:
            first, last = (COUNTS[count](TEXTS[name][:offset]) for offset in (start, end))
            files[f"{name}.ann"] += f"T1\t{label} {first + start_by} {last + end_by}\t{mention}\n"
    return files


@pytest.mark.parametrize(
    ("files", "cause", "advice"),
    [
        (drifted("utf8-bytes"), "utf8-bytes", ["count bytes, not characters: 15 of 15 mentions match"]),
        (drifted(start_by=1, end_by=1), "one-based", ["every start and end"]),
        (drifted(start_by=1), "one-based", ["leave the ends"]),
        (drifted("bytes, crlf"), "utf8-bytes", ["15 of 15", "CR LF"]),
        (drifted("bytes, bom"), "utf8-bytes", ["15 of 15", "byte-order mark"]),
        (drifted("crlf", end_by=-1), "inclusive-end", ["15 of 15", "CR LF"]),
        (BRAT | drifted("crlf", only=["nota-3.ann"]), "crlf", ["1 of 3 documents"]),
        (drifted("crlf") | drifted(end_by=-1, only=["nota-2.ann"]), "crlf", ["CR LF", "Add 1"]),
        (
            {k: v.encode().decode("latin-1") for k, v in drifted("utf8-bytes").items()},
            "utf8-bytes",
            ["15 of"],
        ),
    ],
)
def test_drift_is_explained(files, cause, advice):
    reading = read(files)
    finding = reading.warnings[0]
    assert (finding.code, finding.cause) == ("offset-drift", cause)
    assert all(words in finding.message for words in advice), finding.message
    assert "text-mismatch" not in codes(reading)


def test_line_ends_that_were_translated_away():
    texts = {name: text.replace("\n", "\r\n") for name, text in TEXTS.items()}
    finding = read(BRAT, texts).warnings[0]
    assert finding.cause == "crlf"
    assert 'newline=""' in finding.message


def test_drifted_offsets_are_not_moved():
    assert spans_of(read(drifted(end_by=-1)))["nota-1"][0][:2] == (10, 23)


def test_what_drift_does_not_explain_is_a_mismatch():
    files = drifted(end_by=-1)
    files["nota-1.ann"] += "T9\tPAIS 0 4\tPerú\n"
    drift, mismatch = read(files).warnings
    assert "15 of 16" in drift.message
    assert (mismatch.code, mismatch.count) == ("text-mismatch", 1)
    assert (mismatch.examples[0].mention, mismatch.examples[0].found) == ("Perú", "Paci")


def test_one_slip_is_not_drift():
    assert codes(read(BRAT | {"nota-4.ann": "T1\tPAIS 0 10\tExploración"})) == ["text-mismatch"]


def test_spans_of_another_document_are_recognized():
    (finding,) = (w for w in read(BRAT | {"nota-1.ann": BRAT["nota-3.ann"]}).warnings)
    assert "nota-1 fit the text of nota-3" in finding.message


def test_long_spans_ignore_white_space_too():
    texts = {"a": "Ana" + " \n" * 500 + "Gil."}
    assert codes(read({"a.ann": "T1\tPAIS 0 1006\tAna Gil"}, texts)) == []
    assert codes(read({"a.ann": "T1\tPAIS 0 1006\tAna Gal"}, texts)) == ["text-mismatch"]


@pytest.mark.parametrize(
    ("label", "advice"),
    [("FECHA", "is FECHAS"), ("EMAIL_CORREO", "is CORREO_ELECTRONICO"), ("AGE", "category")],
)
def test_unknown_labels_get_advice(label, advice):
    assert advice in read(BRAT | {"nota-4.ann": f"T1\t{label} 0 3\tExp"}).warnings[0].message


def test_suspect_runs():
    assert read({name: BRAT[name] for name in ["nota-1.ann", "nota-2.ann"]}).suspect is None
    assert "3 of the 4" in read({"nota-1.ann": BRAT["nota-1.ann"]}).suspect.message
    assert read(drifted("bom")).suspect is None
    assert read(drifted("utf8-bytes")).suspect.code == "suspect"
    assert read("document,label,start,end\nnota-1,PAIS,0,3").suspect is None
    assert read("document,label,start,end\n").suspect.code == "suspect"


@pytest.mark.parametrize("offset", [-(10**30), -(2**63), 2**61 + 1, 2**63, 10**30])
def test_a_huge_offset_is_malformed(offset):
    assert spans_of(read({"nota-1.ann": f"T1\tPAIS 0 {2**61}\tx\n"}))["nota-1"] == [(0, 2**61, "PAIS")]
    error = refused({"nota-1.ann": f"T1\tPAIS 0 1\tP\nT2\tPAIS 0 {offset}\tx\n"})
    assert (error.code, error.file, error.line) == ("malformed", "nota-1.ann", 2)


def test_findings_are_short_storable_and_translatable():
    odd = "\0\ud800" * 5000
    spans = [{"start": 1, "end": 3 + n, "label": odd, "text": odd} for n in range(50)]
    reading = read(json.dumps([{"id": "nota-1", "spans": spans}, {"id": odd, "spans": []}]))
    stored = json.dumps([warning.as_json() for warning in reading.warnings], ensure_ascii=False).encode()
    assert len(stored) < 10_000
    assert b"\\u0000" not in stored
    assert all(isinstance(warning.message, Phrase) for warning in reading.warnings)
    assert "\0" not in reading.spans.labels[-1].type.encode().decode()


@pytest.mark.parametrize(
    "fault",
    [
        None,
        "T1\tPIAS 9 2\nT2\tPAIS 0 4\tPerú\nT2\tPAIS 0 4\nT3\tPAIS 1 2;5 6\n",
        drifted("crlf")["nota-1.ann"],
    ],
)
def test_findings_cannot_tell_gold_from_background(fault):
    """A site may list the gold's texts first. Neither that order nor the gold's spans may show."""
    text = TEXTS["nota-1"]
    files = {"c.ann": BRAT["nota-1.ann"]} | ({"a.ann": fault, "b.ann": fault} if fault else {})
    a_is_gold, b_is_gold = (read(files, dict.fromkeys(order, text)) for order in ("acb", "bca"))
    assert a_is_gold.warnings
    assert (a_is_gold.warnings, a_is_gold.suspect) == (b_is_gold.warnings, b_is_gold.suspect)


@pytest.mark.parametrize(
    ("run", "expected", "advice"),
    [
        ("bilstm", {"bad-offsets": 3, "duplicate-span": 2}, "ends before it starts"),
        ("llama", {"unknown-label": 217}, "MEDIDA"),
        ("regex", {"text-mismatch": 144, "bad-offsets": 29}, "Most mentions are wrong in S1699"),
    ],
)
def test_published_runs(shared_data, run, expected, advice):
    gold = read_gold(shared_data / "meddocan" / "test-brat.zip", PROFILE)
    reading = read_run(shared_data / "meddocan" / "third-party" / f"{run}.zip", PROFILE, gold.texts)
    assert {warning.code: warning.count for warning in reading.warnings} == expected
    assert advice in reading.warnings[0].message
