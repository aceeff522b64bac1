import numpy as np
import pytest

from scoring import DetailedSpan, DocumentCode, Refused, Relation
from scoring.annotations import annotate, pieces, select, take
from scoring.profile import parse_profile
from tests.objects import objects_by_document

LABELS = 'labels = ["Drug", "Problem"]\n'
STRUCTURE = """attributes = ["Negation", "certainty"]
[relations]
types = ["Treats", "Interacts"]
symmetric = ["interacts"]
[codes]
"""
PROFILE = parse_profile(LABELS + STRUCTURE)
TEXTS = {"a": "left and right knee: aspirin, warfarin", "b": "none"}
ASPIRIN, WARFARIN = DetailedSpan(((21, 28),), "DRUG", "B01", {}), DetailedSpan(((30, 38),), "DRUG", None, {})
KNEE = DetailedSpan(((0, 4), (15, 19)), "PROBLEM", None, {"NEGATION": "TRUE"})
WHOLE = DetailedSpan(((0, 19),), "PROBLEM", None, {})
RELATIONS = [Relation("TREATS", ASPIRIN, KNEE), Relation("INTERACTS", ASPIRIN, WARFARIN)]
OF_B = [Relation("CID", "D2", "D1"), DocumentCode("Z9", "PROBLEM"), DocumentCode("A1", "PROBLEM")]
HELD = {"a": [WHOLE, KNEE, ASPIRIN, WARFARIN, *RELATIONS], "b": OF_B}


def held(spans):
    return objects_by_document(spans, PROFILE)


def annotated(items=HELD):
    return annotate(items, PROFILE, list(TEXTS), TEXTS)


def test_order_spelling_and_repeats_do_not_matter():
    knee = DetailedSpan([(15, 19), (0, 4)], "problem", attributes={"negation": True, "Certainty": False})
    whole = DetailedSpan([(0, 4), (5, 14), (12, 19)], "Problem")
    aspirin, warfarin = (21, 28, "Drug", "B01"), (30, 38, "drug")
    related = [Relation("interacts", warfarin, aspirin), Relation("Interacts", aspirin, warfarin)]
    items = [*related, Relation("treats", aspirin[:3], knee), warfarin, aspirin, knee, knee, whole]
    assert held(annotated({"a": items, "b": OF_B + OF_B})) == HELD


def test_a_span_keeps_each_reading_of_its_attributes():
    spans = annotated({"a": [KNEE, KNEE._replace(attributes=None)]})
    assert spans.attributes.tolist() == [(("", ""), ("", "TRUE"))]


def test_relations_follow_their_spans():
    spans = annotated()
    assert held(take(spans, np.array([1, 2]))) == {"a": [KNEE, ASPIRIN, RELATIONS[0]], "b": OF_B}
    assert held(select(spans, ["c", "b", "a"])) == {"c": [], **HELD}
    assert select(spans, ["a"]).document_codes is select(spans, ["b"]).relations is None


def test_fragments_as_columns():
    spans = annotated()
    assert np.transpose(pieces(spans)).tolist()[:4] == [[0, 0, 19], [1, 0, 4], [1, 15, 19], [2, 21, 28]]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (RELATIONS[0], "not listed"),
        (DocumentCode("A1"), "needs a label"),
        (WHOLE._replace(attributes={"Time": "past"}), "no attribute TIME"),
        (DetailedSpan([], "Drug"), "A span is"),
    ],
)
def test_what_cannot_be_scored_is_an_error(item, cause):
    with pytest.raises(ValueError, match=cause):
        annotated({"a": [item]})


def test_the_rules_hash_follows_the_keys_but_not_their_order_or_case():
    sources = ["", STRUCTURE, STRUCTURE.replace('"Negation", ', ""), STRUCTURE.replace('["interacts"]', "[]")]
    assert len({parse_profile(LABELS + source).rules_hash for source in sources}) == len(sources)
    reordered = STRUCTURE.replace('"Treats", "Interacts"', '"INTERACTS", "treats"')
    assert parse_profile(LABELS + reordered).rules_hash == PROFILE.rules_hash


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("[relations]", "types"),
        ('[relations]\ntypes = ["A"]\nsymmetric = ["B"]', "not among"),
        ('attributes = ["label"]', "cannot name an attribute"),
        ('[relations]\ntypes = ["A"]\nattributes = ["B"]', "Move it above"),
    ],
)
def test_faults_in_the_keys(source, cause):
    with pytest.raises(Refused, match=cause):
        parse_profile(LABELS + source)
