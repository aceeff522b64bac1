import io

import pytest

from scoring.findings import Refused
from scoring.profile import load_profile
from scoring.readers import read_gold, read_sentences, read_texts
from tests.run_files import INPUTS, PROFILE, TEXTS, XML, as_bytes, codes, spans_of, unzipped, zipped

FILES = unzipped("gold.zip")


def stream(content):
    return io.BytesIO(zipped(content) if isinstance(content, dict) else as_bytes(content))


def test_texts_are_read_as_stored():
    files = {"b.TXT": "\ufeffuno\r\ndos\r", "x/a.txt": "", "README.txt": "hi", "c.ann": "rubbish"}
    assert list(read_texts(stream(files)).items()) == [("a", ""), ("b", "\ufeffuno\r\ndos\r")]


def test_numbered_documents_are_not_taken_for_a_projects_own_files():
    documents = ["license-1", "requirements_042"]
    others = ["LICENSE", "LICENSE-2.0", "README2", "requirements-dev"]
    assert list(read_texts(stream({f"{name}.txt": "text" for name in documents + others}))) == documents


def test_an_archive_that_may_hold_more_gold_is_a_fault():
    warnings = read_gold(stream(FILES | {"part-2.7z": b"7z\xbc\xaf\x27\x1c"}), PROFILE).warnings
    assert [(warning.code, warning.file) for warning in warnings] == [("unopened-archive", "part-2.7z")]


def test_xml_gives_the_same_texts():
    assert read_texts(stream(XML)) == read_texts(INPUTS / "runs" / "xml-crlf.zip") == TEXTS


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"a.ann": ""}, "no-documents"),
        ({"a.txt": "x"}, "no-documents"),
        ({"a.txt": "x", "b/a.txt": "y", "a.ann": ""}, "duplicate-document"),
        ({"a.xml": "<r><TEXT>x<b/></TEXT><TAGS/></r>"}, "malformed"),
        (FILES | {"nota-4.ann": "T1\tPAIS"}, "malformed"),
    ],
)
def test_unusable_gold(files, code):
    with pytest.raises(Refused) as caught:
        read_gold(stream(files), PROFILE)
    assert caught.value.errors[0].code == code


def test_the_faults_of_gold_come_back_as_warnings():
    faulty = {"nota-4.ann": "T1\tPIAS 0 3\tzzz\nT2\tPAIS 5 5\t", "lone.txt": "x", "stray.ann": ""}
    assert set(codes(read_gold(stream(FILES | faulty), PROFILE))) == {
        "unknown-label",
        "text-mismatch",
        "bad-offsets",
        "missing-document",
        "unknown-document",
    }


def test_gold_as_a_table_beside_its_texts():
    gold = read_gold(
        stream({"a.txt": "Perú", "b.txt": "", "gold.csv": "doc_id,type,start,end\na,PAIS,0,4"}), PROFILE
    )
    assert (spans_of(gold), gold.warnings) == ({"a": [(0, 4, "PAIS")], "b": []}, ())


@pytest.mark.parametrize(
    "source",
    [
        "document\tsentences\na\t2\nb\t0\n",
        "Counts;\r\nSentences;Filename\r\n2.0;a.txt\r\n;\r\n0;b.txt".encode("utf-16"),
        "a,2\nb,0",
        {
            "split/a.ann": "T1\tSentence 0 4\tUno.\n\nT2\tSentence 5 9\tDos.\n",
            "split/b.ann": "",
            "a.txt": "x",
        },
    ],
)
def test_sentence_counts(source):
    assert read_sentences(stream(source)) == {"a": 2, "b": 0}


@pytest.mark.parametrize(
    ("source", "code", "line"),
    [("a,2\nb,many", "malformed", 2), ("a,2\na,3", "duplicate-document", 2), ("hello", "no-documents", None)],
)
def test_bad_sentence_counts(source, code, line):
    with pytest.raises(Refused) as caught:
        read_sentences(stream(source))
    assert (caught.value.errors[0].code, caught.value.errors[0].line) == (code, line)


def test_the_reference_gold_is_clean_and_the_same_in_both_formats(shared_data):
    brat, xml = (
        read_gold(shared_data / "meddocan" / f"test-{kind}.zip", PROFILE) for kind in ("brat", "xml")
    )
    assert (brat.texts, spans_of(brat)) == (xml.texts, spans_of(xml))
    i2b2 = read_gold(shared_data / "i2b2-style" / "gold.zip", load_profile("i2b2-2014"))
    assert brat.warnings == xml.warnings == i2b2.warnings == ()
