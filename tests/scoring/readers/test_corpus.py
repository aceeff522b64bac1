import pytest

from scoring.findings import Refused
from scoring.profile import load_profile
from scoring.readers import read_gold, read_sentences, read_texts
from tests.run_files import INPUTS, PROFILE, TEXTS, XML, codes, spans_of, stream, unzipped

FILES = unzipped("gold.zip")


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


PLAIN_TEXTS = {"a.txt": "Perú", "b.txt": "Lugo", "c.txt": "Cuba"}
TABLE = "document,label,start,end\na,PAIS,0,4\nb,,,\n"


def test_gold_may_take_its_texts_from_elsewhere():
    gold = read_gold(stream(TABLE), PROFILE, texts=stream(PLAIN_TEXTS))
    assert (list(gold.texts), gold.background, gold.warnings) == (["a", "b", "c"], {}, ())
    with pytest.raises(Refused, match="--texts"):
        read_gold(stream(TABLE), PROFILE)
    with pytest.raises(Refused, match="different texts"):
        read_gold(stream({"gold.csv": TABLE, "a.txt": "Chile"}), PROFILE, texts=stream(PLAIN_TEXTS))


@pytest.mark.parametrize("annotations", [{"gold.csv": TABLE}, {"a.ann": "T1\tPAIS 0 4\tPerú", "b.ann": ""}])
def test_texts_that_the_gold_does_not_annotate_may_be_background(annotations):
    gold = read_gold(stream(annotations | PLAIN_TEXTS), PROFILE, scored="annotated")
    assert (spans_of(gold), gold.background, gold.warnings) == (
        {"a": [(0, 4, "PAIS")], "b": []},
        {"c": "Cuba"},
        (),
    )


def test_a_gold_folder_has_its_own_texts_or_shares_the_archives():
    files = {
        "es/a.txt": "Perú",
        "es/a.ann": "T1\tPAIS 0 4\tPerú",
        "en/a.txt": "Peru",
        "en/a.ann": "T1\tPAIS 0 4",
    }
    assert read_gold(stream(files), PROFILE, gold_folder="en").texts == {"a": "Peru"}
    files = {"texts/a.txt": "Perú", "ner/a.ann": "T1\tPAIS 0 4\tPerú", "norm/a.ann": ""}
    assert spans_of(read_gold(stream(files), PROFILE, gold_folder="ner")) == {"a": [(0, 4, "PAIS")]}
    tags = {"texts/a.txt": "¡Perú", "tags/a.conll": "Perú B-PAIS\n"}
    assert spans_of(read_gold(stream(tags), PROFILE, gold_folder="tags")) == {"a": [(1, 5, "PAIS")]}
    with pytest.raises(Refused, match=r"no folder nre\. Its folders are: ner, norm, texts"):
        read_gold(stream(files), PROFILE, gold_folder="nre")


def test_other_formats_beside_annotated_texts_add_no_documents():
    gold = read_gold(stream(FILES | {"train.conll": "Ana B-PAIS\nvive O\naquí O\n"}), PROFILE)
    assert (gold.texts, gold.tokens, codes(gold)) == (TEXTS, None, ["skipped-file"])


def test_a_span_under_another_identifier_is_a_fault_of_the_gold():
    gold = read_gold(stream(FILES | {"nota-4.ann": "E1\tPAIS 0 3\tExp"}), PROFILE)
    assert (spans_of(gold), codes(gold)) == (spans_of(read_gold(stream(FILES), PROFILE)), ["skipped-line"])


def test_gold_in_two_formats_must_agree():
    with pytest.raises(Refused, match=r"both nota-4\.ann and copy\.pubtator"):
        read_gold(stream(FILES | {"copy.pubtator": "nota-4|t|Exp\nnota-4\t0\t3\tExp\tPAIS"}), PROFILE)


def test_an_empty_archive_is_called_empty():
    with pytest.raises(Refused, match="holds no files"):
        read_gold(stream({"folder/": "", ".DS_Store": "x"}), PROFILE)
