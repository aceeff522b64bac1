import pytest

from scoring import Refused
from scoring.annotations import annotate, select, spans_by_document
from tests.run_files import PROFILE

SPANS = {
    "b": [(5, 9, "pais"), (0, 4, "NEW"), (5, 9, "LOCATION/PAIS")],
    "a": [(1, 2**61, "CALLE")],
    "x": [(0, 1, "PAIS")],
}


def test_spans_become_sorted_sets_over_the_given_documents():
    assert spans_by_document(annotate(SPANS, PROFILE, ["a", "b", "c"]), PROFILE) == {
        "a": [(1, 2**61, "CALLE")],
        "b": [(0, 4, "NEW"), (5, 9, "PAIS")],
        "c": [],
    }


def test_selecting_reorders_adds_and_drops_documents():
    chosen = select(annotate(SPANS, PROFILE, ["a", "b", "x"]), ["x", "new", "b"])
    assert (chosen.document.tolist(), chosen.start.tolist()) == ([0, 2, 2], [0, 0, 5])


@pytest.mark.parametrize("offsets", [(0, 2**61 + 1), (-(10**30), 4)])
def test_a_huge_offset_is_malformed(offsets):
    with pytest.raises(Refused) as refused:
        annotate({"a": [(*offsets, "PAIS")]}, PROFILE, ["a"])
    assert [error.code for error in refused.value.errors] == ["malformed"]
