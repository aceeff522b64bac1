import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.annotations import annotate, spans_by_document
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.readers import Limits, read_gold, read_texts, unpack
from scoring.readers.formats.tags import listed_tags, spans_of_tags
from scoring.spans import Span
from scoring.writers import write_annotations, write_spans
from tests.run_files import BRAT, CLEAN, PROFILE, TEXTS, assert_clean, codes, read, refused, spans_of, stream

FILE = "Ana\tB-PAIS\nGil\tI-PAIS\nvive\tO\n\nen\tO\nLugo\tB-CALLE\n#\tO\n#hoy\tB-FECHAS\n"
GOLD = read_gold(stream(FILE), PROFILE)
SPANS = {"sentence-00001": [(0, 7, "PAIS")], "sentence-00002": [(3, 7, "CALLE"), (10, 14, "FECHAS")]}


def test_each_sentence_of_gold_is_a_document():
    assert GOLD.texts == {"sentence-00001": "Ana Gil vive", "sentence-00002": "en Lugo # #hoy"}
    assert (spans_of(GOLD), GOLD.warnings) == (SPANS, ())


def test_teams_get_the_tokens_without_tags_and_can_check_a_run_against_them():
    assert GOLD.tokens == "Ana\nGil\nvive\n\nen\nLugo\n#\n#hoy\n\n"
    assert read_texts(stream(GOLD.tokens)) == read_texts(stream({"tokens.conll": GOLD.tokens})) == GOLD.texts


def test_sections_are_documents_and_keep_their_sentences():
    heading = "-DOCSTART- -X- -X- O\n\n"
    content = f"{heading}Ana NNP B-NP I-PAIS\n\nGil NNP B-NP I-PAIS\n\n{heading}Lugo NNP B-NP I-CALLE\n"
    gold = read_gold(stream(content), PROFILE)
    assert gold.texts == {"section-00001": "Ana Gil", "section-00002": "Lugo"}
    assert spans_of(gold)["section-00001"] == [(0, 3, "PAIS"), (4, 7, "PAIS")]
    assert read_texts(stream(gold.tokens)) == gold.texts
    assert spans_of(read(content.replace(heading, ""), gold.texts)) == spans_of(gold)


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-A I-A O B-A B-A", [(0, 2, "A"), (3, 4, "A"), (4, 5, "A")]),
        ("I-A I-A B-A I-B O I-B", [(0, 2, "A"), (2, 3, "A"), (3, 4, "B"), (5, 6, "B")]),
        ("B-A E-A I-A S-A E-A", [(0, 2, "A"), (2, 3, "A"), (3, 4, "A"), (4, 5, "A")]),
        ("B-a-b I-a-b L-a-b U-a-b", [(0, 3, "A-B"), (3, 4, "A-B")]),
        ("B-A,B-B I-A,O O,B-B", [(0, 2, "A")]),
    ],
)
def test_tag_schemes(tags, spans):
    found = spans_of_tags(listed_tags(tags.split()), [])
    labels = [found.labels[each] for each in found.label]
    assert list(zip(found.first, found.stop, labels, strict=True)) == spans


def test_what_is_no_tag_is_an_error():
    with pytest.raises(ValueError, match="PERSON"):
        listed_tags(["O", "PERSON"])


def numbered(content):
    blocks = (enumerate(block.splitlines(), 1) for block in content.split("\n\n"))
    return "\n\n".join("\n".join(f"{n}\t{line}" for n, line in block) for block in blocks)


SAVED = {
    "spaces": FILE.replace("\t", "  "),
    "Windows": ("\ufeff" + FILE.replace("\n", "\r\n")).encode("utf-16-le"),
    "a gold column before the tags": FILE.replace("\t", "\tO\t"),
    "a tab before the tags only": "# id = 1\n" + FILE.replace("\t", " NN\t"),
    "no blank lines": FILE.replace("\n\n", "\n"),
    "blank lines everywhere": FILE.replace("\n", "\n\n"),
    "tabs on blank lines": FILE.replace("\n\n", "\n\t\n").replace("O\n", "O\t\n"),
    "a header": "token\ttag\n" + FILE,
    "comments": "# sent_id = 1\n" + FILE.replace("\n\n", "\n\n# id 7 domain=es\n"),
    "JNLPBA's headings": "###MEDLINE:95369245\n\n" + FILE,
    "numbered tokens": numbered(FILE),
    "a token with a space": FILE.replace("Ana\tB-PAIS\nGil\tI-PAIS", "Ana Gil\tB-PAIS"),
    "in a zip, as .txt": {"out/predictions.txt": FILE, "README.txt": "hello"},
    "without a suffix": {"arcada": FILE},
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_runs_as_people_save_them(content):
    reading = read(content, GOLD.texts)
    assert (spans_of(reading), reading.warnings, reading.suspect) == (SPANS, (), None)


def test_bare_tags_mean_the_only_label():
    profile = parse_profile('name = "ncbi"\nlabels = ["Disease"]')
    gold = read_gold(stream("a O\nflu B\nvirus I\n"), profile)
    assert spans_by_document(gold.spans, profile) == {"sentence-00001": [(2, 11, "DISEASE")]}


def test_other_tokens_are_a_mismatch_and_suspect_only_if_most_are():
    reading = read(FILE.replace("Lugo", "LUGO"), GOLD.texts)
    (warning,) = reading.warnings
    assert (warning.code, warning.line, warning.count, reading.suspect) == ("text-mismatch", 6, 1, None)
    assert spans_of(reading) == SPANS
    assert "6 of its 7 tokens" in read(FILE.upper(), GOLD.texts).suspect.message


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (FILE.replace("vive\tO\n", ""), "misaligned", 4),
        (FILE.replace("Lugo\tB-CALLE", "Lu\tB-CALLE\n##go\tI-CALLE"), "misaligned", 6),
        (FILE + "más\tO\n", "misaligned", 9),
        (FILE.removesuffix("#hoy\tB-FECHAS\n"), "misaligned", 8),
        (FILE.replace("vive\tO", "vive"), "malformed", 3),
        (FILE.replace("B-CALLE", "CALLE"), "malformed", 6),
    ],
)
def test_faults_name_their_line(content, code, line):
    with pytest.raises(Refused) as caught:
        read(content, GOLD.texts, name="run.conll")
    assert [(error.code, error.file, error.line) for error in caught.value.errors] == [
        (code, "run.conll", line)
    ]


def test_the_span_limit_holds():
    assert refused(FILE, GOLD.texts, limits=Limits(spans=2)).code == "limit-exceeded"


def as_conll(suffix):
    out = io.BytesIO()
    assert write_spans(CLEAN, PROFILE, out, "conll", TEXTS) == ()
    return {name.replace(".conll", suffix): content for name, content in unpack(out)}


@pytest.mark.parametrize("suffix", [".conll", ".txt", ".tsv", ".txt.bio", ".conll.txt", ".pred"])
def test_files_named_after_texts_are_aligned_in_them(suffix):
    assert_clean(as_conll(suffix))


def test_word_pieces_and_dropped_punctuation_are_aligned():
    reading = read({"a.conll": "Peñ B-PAIS\n##alver I-PAIS\nsí O\n"}, {"a": "«Peñalver», sí."})
    assert (spans_of(reading), reading.warnings) == ({"a": [(1, 9, "PAIS")]}, ())


def test_tokens_that_the_text_lacks_are_never_guessed():
    texts = {"a": "Ana vive en Lugo con Eva"}
    error = refused({"a.conll": "Ana O\nVIVE O\nen O\n"}, texts)
    assert (error.code, error.line) == ("misaligned", 2)
    assert codes(read({"a.conll": "Ana O\nLugo B-PAIS\n"}, texts)) == ["text-mismatch"]


def test_one_file_for_many_texts_is_explained():
    assert "named after it" in refused(FILE, name="run.conll").message


def test_offsets_win_over_tags_beside_them():
    assert_clean(BRAT | {"nota-1.conll": "Paciente B-PAIS\n: O\n"}, ["skipped-file"])


def test_what_tags_cannot_hold_is_said():
    spans = {"a": [Span(0, 7, "PAIS"), Span(4, 7, "CALLE"), Span(7, 9, "PAIS")]}
    profile = parse_profile('extends = "meddocan"\n[codes]')
    coded = annotate({"a": [(*spans["a"][0], "1"), *spans["a"][1:]]}, profile, ["a"])
    warnings = write_annotations(coded, profile, io.BytesIO(), "conll", {"a": "Ana Gil y"})
    assert [(warning.code, warning.count) for warning in warnings] == [
        ("dropped-span", 2),
        ("dropped-codes", 1),
    ]
    with pytest.raises(Refused, match="--texts"):
        write_spans(spans, PROFILE, io.BytesIO(), "conll")


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    text=st.text("aOé🙂 \t\n#-=,", min_size=1, max_size=25),
    offsets=st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), max_size=4, unique=True),
)
def test_a_written_span_reads_back_or_is_reported(text, offsets):
    spans, out = {"a": [Span(*pair, "PAIS") for pair in offsets]}, io.BytesIO()
    dropped = sum(warning.count for warning in write_spans(spans, PROFILE, out, "conll", {"a": text}))
    found = spans_of(read(out.getvalue(), {"a": text}))["a"]
    assert set(found) <= set(spans["a"])
    assert len(found) + dropped == len(offsets)


def test_tokens_with_offsets_are_not_taken_for_brat():
    content = "The\ta\t0\t3\tO\n" + "flu\ta\t4\t7\tB-PAIS\n" * 4
    assert read_gold(stream(content), PROFILE).texts == {"sentence-00001": "The flu flu flu flu"}


def test_a_no_break_space_is_part_of_a_token():
    gold = read_gold(stream("voilà\tO\n\xa0\tO\nà.\tO\nLugo\tB-PAIS\n"), PROFILE)
    assert (
        gold.texts
        == read_texts(stream({"tokens.conll": gold.tokens}))
        == {"sentence-00001": "voilà \xa0 à. Lugo"}
    )
    garbled = read("voilà\tO\n\xa0\tO\nÃ\xa0.\tO\nLugo\tB-PAIS\n", gold.texts)
    assert (spans_of(garbled), codes(garbled)) == (spans_of(gold), ["text-mismatch"])
