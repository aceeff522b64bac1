import io

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scoring.annotations import annotate, spans_by_document
from scoring.findings import Refused
from scoring.readers import read_gold
from scoring.spans import Span
from scoring.writers import WRITABLE, write_spans
from tests.run_files import CLEAN, PROFILE, TEXTS, codes, spans_of

TEXT = st.lists(st.sampled_from([*"aé🙂 \t\r\n\"'<&=;\x0c\x85\ufeff", "]]>", "\nT1\tX 0 1\n"]), max_size=15)
OFFSET = st.integers(-1, 12) | st.sampled_from([2**61, -(2**61)])
LABEL = st.sampled_from(
    ["PAIS", "NAME/PAIS", "NEW", "TWO WORDS", "A B/C", "=X", '"<&', "TEXT/X", "TAGS/X", "7"]
)
NAME = st.sampled_from(["a", "b.c", "d.txt", "é f", "=g", '"h'])
SPANS = st.lists(st.builds(Span, OFFSET, OFFSET, LABEL), max_size=6)


@pytest.mark.parametrize("format", [format for format in WRITABLE if format != "conll"])
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(documents=st.dictionaries(NAME, st.tuples(TEXT.map("".join), SPANS), min_size=1))
def test_what_is_written_reads_back_the_same(format, documents):
    texts = {name: text for name, (text, _) in documents.items()}
    spans = {name: spans for name, (_, spans) in documents.items()}
    assume(any(spans.values()))
    out = io.BytesIO()
    write_spans(spans, PROFILE, out, format, texts, with_texts=True)
    gold = read_gold(out, PROFILE)
    expected = spans_by_document(annotate(spans, PROFILE, list(texts)), PROFILE)
    assert gold.texts == texts
    assert {name: set(found) for name, found in spans_of(gold).items()} == {
        name: set(wanted) for name, wanted in expected.items()
    }
    assert set(codes(gold)) <= {"bad-offsets", "unknown-label", "duplicate-span"}


def test_the_same_spans_give_the_same_bytes(tmp_path):
    write_spans(CLEAN, PROFILE, tmp_path / "a.zip", texts=TEXTS)
    write_spans(
        {name: CLEAN[name][::-1] for name in reversed(CLEAN)}, PROFILE, tmp_path / "b.zip", texts=TEXTS
    )
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()


def test_a_table_holds_no_formula(tmp_path):
    write_spans({"a": [Span(0, 4, "PAIS")]}, PROFILE, tmp_path / "run.tsv", "tsv", {"a": "=1+1"})
    assert (tmp_path / "run.tsv").read_text().endswith("\t'=1+1\n")


@pytest.mark.parametrize("spans", [{"../a": []}, {".a": []}, {"a": [Span(0, 1, "X 1")]}])
def test_what_would_not_read_back_is_refused(tmp_path, spans):
    with pytest.raises(Refused, match="cannot be written"):
        write_spans(spans, PROFILE, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_run_is_not_mixed_into_another(tmp_path):
    write_spans(CLEAN, PROFILE, tmp_path)
    write_spans(CLEAN, PROFILE, tmp_path)
    with pytest.raises(Refused, match="already holds"):
        write_spans({"other": []}, PROFILE, tmp_path)
