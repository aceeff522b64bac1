"""CoNLL files as tasks distribute them: several columns of tags, headers, spaces in tokens, and JSON."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.annotations import spans_by_document
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.readers import read_gold, read_run, read_texts
from scoring.readers.formats import conll_tokens
from scoring.writers import write_annotations
from tests.run_files import stream

FLAT = 'labels = ["PER", "LOC", "ORG"]\n'
NESTED = '[labels]\nOUTER = ["PER", "LOC", "ORG"]\nINNER = ["PER", "LOC", "ORG"]\n'
BOTH = NESTED + "[conll]\ntags = { OUTER = 3, INNER = 4 }"
NUMBERED = (
    "#\tinvented\t[2020]\t\n1\tMira\tB-PER\tO\n2\tleft\tO\tO\n3\tVelby\tB-ORG\tB-LOC\n4\tClinic\tI-ORG\tO\n"
)
NAMED = (
    "TOKEN\tNE-COARSE\tNE-METO\tNE-FINE\tMISC\n# set:language = en\n"
    "Mira\tB-PER\t_\tB-PER.x\t_\n#\tO\t_\tO\tNoSpaceAfter\nVelby\tB-LOC\t_\tO\tEndOfLine\n"
)
NESTED_SPANS = [(0, 4, "OUTER/PER"), (10, 15, "INNER/LOC"), (10, 22, "OUTER/ORG")]


def gold(content, profile=FLAT):
    return read_gold(stream(content), parse_profile(profile))


def listed(read, profile=FLAT):
    return [
        span for spans in spans_by_document(read.spans, parse_profile(profile)).values() for span in spans
    ]


def run(content, corpus, profile=FLAT):
    return read_run(stream(content), parse_profile(profile), corpus.texts)


def test_each_column_is_read_into_its_category():
    corpus = gold(NUMBERED, BOTH)
    assert (listed(corpus, BOTH), corpus.warnings, corpus.notices) == (NESTED_SPANS, (), ())


def test_a_run_may_hold_just_the_tokens_and_the_scored_columns():
    bare = "Mira B-PER O\nleft O O\nVelby B-ORG B-LOC\nClinic I-ORG O\n"
    assert listed(run(bare, gold(NUMBERED, BOTH), BOTH), BOTH) == NESTED_SPANS
    with pytest.raises(Refused, match="has none there"):
        run("Mira B-PER\nleft O\nVelby B-ORG\nClinic I-ORG\n", gold(NUMBERED, BOTH), BOTH)


def test_both_columns_are_written_and_read_back():
    corpus, out = gold(NUMBERED, BOTH), io.BytesIO()
    assert write_annotations(corpus.spans, parse_profile(BOTH), out, "conll", corpus.texts) == ()
    assert listed(run(out.getvalue(), corpus, BOTH), BOTH) == NESTED_SPANS


@pytest.mark.parametrize("tags", ["2", '"ne-coarse"'])
def test_a_column_is_chosen_by_number_or_name_and_the_others_are_named(tags):
    profile = f"{FLAT}[conll]\ntags = {tags}"
    corpus = gold(NAMED, profile)
    assert corpus.texts == read_texts(stream(NAMED)) == {"sentence-00001": "Mira # Velby"}
    assert listed(corpus) == [(0, 4, "PER"), (7, 12, "LOC")]
    assert "NE-FINE" in corpus.notices[0].message


@pytest.mark.parametrize(
    ("content", "more", "said"),
    [
        (NUMBERED, "", "tags = 3"),
        ("a _ O\n" * 500 + "Mira B-PER O\nVelby O B-LOC\n", "", "tags = 2"),
        (NAMED, "", r"2 \(NE-COARSE\)"),
        (NAMED, '[conll]\ntags = "NE-COURSE"', r"2 \(NE-COARSE\), 4 \(NE-FINE\)"),
        (NAMED, "[conll]\ntags = 3", "has tags, and is not the one"),
        (NUMBERED + "5\tcame\tO\n", "[conll]\ntags = 3", "not a token and then a tag"),
    ],
)
def test_gold_is_refused_until_the_right_column_is_chosen(content, more, said):
    with pytest.raises(Refused, match=said):
        gold(content, FLAT + more)


def test_chunks_are_no_second_column_and_nor_is_anything_in_a_run():
    corpus = gold("Mira NNP B-NP B-PER\nleft VBD B-VP O\nVelby NNP B-NP B-LOC\n")
    assert (corpus.warnings, corpus.notices) == ((), ())
    assert listed(run("Mira B-PER O\nleft O O\nVelby B-LOC B-ORG\n", corpus)) == [(10, 15, "ORG")]


def test_a_run_whose_last_column_is_no_tag_is_not_scored_by_its_copy_of_the_gold():
    with pytest.raises(Refused, match="last column holds no tags"):
        run("Mira B-PER 1\nleft O 0\nus O 0\n", gold("Mira B-PER\nleft O\nus O\n"))


@pytest.mark.parametrize("middle", ["", "NN ", "NN B-NP "])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_token_with_a_space_keeps_all_its_words(middle, separator):
    rows = [("She", "O"), ("took", "O"), ("vitamin B", "B-ORG"), ("forte", "I-ORG"), (".", "O")]
    corpus = gold("".join(separator.join([word, *middle.split(), tag]) + "\n" for word, tag in rows))
    assert corpus.texts == {"sentence-00001": "She took vitamin B forte ."}
    assert listed(corpus) == [(9, 24, "ORG")]


@pytest.mark.parametrize(
    "note",
    [
        "Tollund started vitamin B-12",
        "Diagnosis: B-ALL\n",
        "Blood group O\nTakes daily L-dopa\n",
        "Hepatitis B\nVitamin E\nGroup O\n",
        "HLA B-27\nvitamin B-12\nreplied by E-mail\nBlood group O\n",
    ],
)
def test_a_short_note_is_a_text_however_its_lines_end(note):
    assert read_texts(stream({"note.txt": note})) == {"note": note}


def test_among_texts_even_a_list_that_could_be_tags_is_a_text():
    texts = {"a": "Mira came.", "b": "Eva left.", "c": "Group\tO\nDiagnosis\tB-ALL\n"}
    assert read_texts(stream({f"{name}.txt": text for name, text in texts.items()})) == texts


def records(*sentences):
    return "".join(json.dumps({"id": str(at), **each}) + "\n" for at, each in enumerate(sentences))


FIRST = {"tokens": ["Mira Tollund", " ", "left"], "ner_tags": ["B-PER", "O", "O"], "pos_tags": [1, 2, 3]}
SECOND = {"tokens": ["#", "Velby"], "ner_tags": ["O", "B-LOC"], "pos_tags": [1, 2]}


@pytest.mark.parametrize(
    "content",
    [
        records(FIRST, SECOND),
        records(FIRST, SECOND).replace("ner_tags", "tags").encode("utf-16"),
        json.dumps([FIRST, SECOND], indent=1),
    ],
)
def test_records_of_tokens_and_tags_are_read_as_conll_is(content):
    same = gold("Mira B-PER\nTollund I-PER\nleft O\n\n# O\nVelby B-LOC\n")
    corpus = gold(content)
    assert (corpus.texts, corpus.tokens, listed(corpus)) == (same.texts, same.tokens, listed(same))
    assert listed(run(content, same)) == listed(same)


def test_a_second_field_of_tags_is_chosen_by_its_name():
    content = records(
        {"tokens": ["Velby", "Inn"], "ner_tags": ["B-ORG", "I-ORG"], "inner_tags": ["B-LOC", "O"]}
    )
    profile = NESTED + '[conll]\ntags = { OUTER = "ner_tags", INNER = "inner_tags" }'
    assert listed(gold(content, profile), profile) == [(0, 5, "INNER/LOC"), (0, 9, "OUTER/ORG")]
    with pytest.raises(Refused, match="inner_tags"):
        gold(content)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (SECOND | {"ner_tags": [0, 5]}, "write their names"),
        (SECOND | {"ner_tags": ["O"]}, "not as many tags"),
        (SECOND | {"tokens": "# Velby"}, "no list of words"),
        ({"tokens": ["#", "Vel", "by"], "ner_tags": ["O"] * 3}, "without splitting"),
    ],
)
def test_a_faulty_record_names_its_line(second, said):
    with pytest.raises(Refused, match=said) as caught:
        run(records(FIRST, second), gold(records(FIRST, SECOND)))
    assert caught.value.errors[0].line == 2


def test_a_run_with_far_more_tokens_is_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr(conll_tokens, "BLOCK", 1000)
    with pytest.raises(Refused, match=r"at least 2\d\d tokens"):
        run("Mira O\n" * 3 + "a O\n" * 100_000, gold("Mira B-PER\n" * 3))


WORDS = st.sampled_from(["a", "né", "#", "#x", "-D", "O", "\xa0", "🙂", "_"])
TAGS = st.sampled_from(["O", "O", "B-PER", "I-PER", "I-LOC"])


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(
    sentences=st.lists(st.lists(st.tuples(WORDS, TAGS), min_size=1, max_size=5), max_size=5),
    separator=st.sampled_from([" ", "\t", "  ", "\tNN\t", " _ _ "]),
    between=st.sampled_from(["\n", " \n\n", "\n# id 1\tdomain=en\n"]),
    block=st.sampled_from([1, 20, 2**18]),
)
def test_blocks_give_what_a_plain_loop_gives(sentences, separator, between, block):
    sentences = [[("Mira", "B-PER"), ("came", "O"), ("home", "O")], *sentences]
    expected = []
    for sentence in sentences:
        start, before = 0, "O"
        for word, tag in sentence:
            if tag[0] == "I" and before[2:] == tag[2:]:
                expected[-1] = (expected[-1][0], start + len(word), tag[2:])
            elif tag != "O":
                expected.append((start, start + len(word), tag[2:]))
            start, before = start + len(word) + 1, tag
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conll_tokens, "BLOCK", block)
        corpus = gold(between.join("".join(f"{w}{separator}{t}\n" for w, t in each) for each in sentences))
    assert list(corpus.texts.values()) == [" ".join(word for word, _ in each) for each in sentences]
    assert listed(corpus) == expected
