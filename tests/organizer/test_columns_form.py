"""From a gold file's first rows to a profile that reads it."""

import pytest

from organizer.forms.columns import ColumnsForm
from scoring.profile import parse_profile
from scoring.readers import read_gold
from scoring.readers.preview import preview_columns
from tests.objects import objects_by_document
from tests.run_files import stream

BASE = parse_profile('labels = ["PER"]')
NESTED = "1\tMira\tB-PER\tO\n2\tleft\tO\tO\n3\tVelby\tB-ORG\tB-LOC\n4\tClinic\tI-ORG\tO\n"
MENTIONS = "n1\tPER\tq5\tMira Tollund\t0 4;9 16\tyes\nn1\tPER\tq6\tEva\t5 8\t\n"
TEXTS = {"n1.txt": "Mira Eva Tollund"}


def form_for(content, **data):
    return ColumnsForm(data or None, preview=preview_columns(stream(content)), base=BASE)


def read(content, form, texts=None):
    assert form.is_valid(), form.errors
    profile = form.profile()
    corpus = read_gold(stream(content), profile, texts=texts and stream(texts))
    assert corpus.warnings == ()
    return next(iter(objects_by_document(corpus.spans, profile).values()))


@pytest.mark.parametrize(
    ("content", "is_open", "guesses"),
    [
        (NESTED, True, ["", "token", "tags", "tags"]),
        ("Mira NNP B-PER\nleft VBD O\n", False, ["token", "", "tags"]),
        (
            MENTIONS.replace("\tyes", "").replace("\t\n", "\n"),
            True,
            ["document", "label", "code", "text", "offsets"],
        ),
        ({"gold/g.csv": "0,4,n1,PER\n5,8,n1,PER\n", **TEXTS}, True, ["start", "end", "document", "label"]),
        ("type;file;start;end\nPER;n1;0;4\n", False, ["label", "document", "start", "end"]),
    ],
)
def test_the_preview_guesses_what_the_columns_hold(content, is_open, guesses):
    preview = preview_columns(stream(content))
    assert (preview["is_open"], [column["guess"] for column in preview["columns"]]) == (is_open, guesses)


@pytest.mark.parametrize("content", [{"n1.ann": "T1\tPER 0 4\tMira\n", **TEXTS}, b"PK\3\4", "{}", ""])
def test_other_files_have_no_preview(content):
    assert preview_columns(stream(content)) is None


def test_the_rows_are_the_files_own():
    assert form_for(NESTED).rows == [tuple(line.split("\t")) for line in NESTED.splitlines()]


def test_several_columns_of_tags_become_categories_with_the_golds_labels():
    form = form_for(NESTED, holds_2="on", name_2="outer", holds_3="on", name_3="Inner")
    assert [span.label for span in read(NESTED, form)] == ["OUTER/PER", "INNER/LOC", "OUTER/ORG"]
    assert form.profile().has_measure("inner_entity")


def test_a_tables_columns_turn_on_codes_and_attributes_and_are_shown_again():
    holds = {
        f"holds_{at}": each
        for at, each in enumerate(["document", "label", "code", "", "offsets", "attribute"])
    }
    form = form_for(MENTIONS, **holds, name_5="Negated")
    assert read(MENTIONS, form, TEXTS)[0] == (((0, 4), (9, 16)), "PER", "q5", {"NEGATED": "YES"})
    again = ColumnsForm(preview=form.preview, base=form.profile())
    assert {name: again[name].initial for name in holds} == holds
    assert form.profile().table.run == form.profile().table.gold


@pytest.mark.parametrize(
    ("content", "data", "said"),
    [
        (NESTED, {"name_2": "A"}, "at least one"),
        (NESTED, {"holds_2": "on", "holds_3": "on", "name_2": "A"}, "a name"),
        (NESTED, {"holds_2": "on", "holds_3": "on", "name_2": "A", "name_3": "a"}, "already"),
        (MENTIONS, {"holds_0": "document", "holds_4": "offsets"}, "the label"),
        (MENTIONS, {"holds_0": "document", "holds_1": "code", "holds_2": "code"}, "already"),
        (
            MENTIONS,
            {"holds_0": "document", "holds_2": "code", "holds_5": "attribute", "name_5": "Text"},
            "Choose",
        ),
    ],
)
def test_an_impossible_choice_says_what_to_change(content, data, said):
    assert said in str(form_for(content, **data).errors)
