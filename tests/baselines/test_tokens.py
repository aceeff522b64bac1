import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baselines.documents import Document
from baselines.tokens import LONGEST_SENTENCE, sentences
from tests.invented_notes import marked


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("SmithAge:54yo", ["Smith", "Age", ":", "54", "yo"]),
        ("DRAlberto MuñozNºCol", ["DR", "Alberto", "Muñoz", "Nº", "Col"]),
        ("two MRIs", ["two", "MRIs"]),
        ("\ufeffJose\u0301 a_b", ["Jose\u0301", "a", "_", "b"]),
        ("王伟 MD", ["王", "伟", "MD"]),
    ],
)
def test_words(text, words):
    assert Document(text).words == words


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("aB.é \n\r1") | st.characters()))
def test_tokens_are_in_order_and_sentences_hold_each_once(text):
    document = Document(text)
    offsets = [offset for pair in zip(document.starts, document.ends, strict=True) for offset in pair]
    assert offsets == sorted(offsets)
    assert all(document.words)
    parts = sentences(document.words, document.gaps)
    assert [index for part in parts for index in part] == list(range(len(document.words)))


def test_abbreviations_and_wrapped_lines_end_no_sentence():
    document = Document("Seen by Dr. Lee in\nclinic today. She left.\r\nPlan")
    starts = [document.words[part.start] for part in sentences(document.words, document.gaps)]
    assert starts == ["Seen", "She", "Plan"]


def test_an_endless_line_is_cut():
    document = Document("a " * (2 * LONGEST_SENTENCE + 1))
    assert list(map(len, sentences(document.words, document.gaps))) == [LONGEST_SENTENCE, LONGEST_SENTENCE, 1]


def test_neighbouring_spans_survive_as_tags():
    text, spans = marked("At [TOWN 28001] [TOWN Port Alder][CLIENT Ann].")
    document = Document(text)
    assert document.spans(document.tags(spans)) == spans
