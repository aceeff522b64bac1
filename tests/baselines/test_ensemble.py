import io

import pytest

from baselines import METHODS, merge_runs
from baselines.ensemble import merge_annotations
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.readers import read_run
from scoring.spans import Span
from tests.invented_notes import PROFILE, PROFILE_SOURCE

TEXTS = {"a": "Ann Lowe of Port Alder", "b": "Nothing"}
ANN, ANN_LOWE = Span(0, 3, "CLIENT"), Span(0, 8, "CLIENT")
PORT_ALDER, ALDER = Span(12, 22, "TOWN"), Span(17, 22, "TOWN")


def merge(runs, method, **options):
    merged = merge_runs([{"a": spans} for spans in runs], TEXTS, PROFILE, method, **options)
    assert merged["b"] == []
    return merged["a"]


def test_vote_needs_more_than_half_unless_told_otherwise():
    runs = [[ANN, ALDER], [ANN, ALDER], [ANN], [ANN_LOWE]]
    assert merge(runs, "vote") == [ANN]
    assert merge(runs, "vote", threshold=2) == [ANN, ALDER]
    assert merge(runs, "vote", threshold=1) == [ANN, ANN_LOWE, ALDER]
    assert merge(runs, "vote", threshold=4) == []


def test_a_run_votes_once_however_it_spells_a_label():
    spellings = [ANN, ANN._replace(label="name/client")]
    assert merge([spellings, []], "vote") == []
    assert merge([spellings[:1], spellings[1:]], "vote") == [ANN]


def test_longest_breaks_ties_by_votes_and_then_by_the_order_of_runs():
    clinician = ANN._replace(label="CLINICIAN")
    assert merge([[ANN, PORT_ALDER], [ANN_LOWE, ALDER]], "longest") == [ANN_LOWE, PORT_ALDER]
    assert merge([[ANN], [clinician], [clinician]], "longest") == [clinician]
    assert merge([[clinician], [ANN]], "longest") == [clinician]


def test_priority_fills_what_earlier_runs_leave():
    assert merge([[ANN], [ANN_LOWE, ALDER], [PORT_ALDER]], "priority") == [ANN, ALDER]
    assert merge([[ANN, ANN_LOWE], []], "priority") == [ANN, ANN_LOWE]


@pytest.mark.parametrize("method", METHODS)
def test_faulty_spans_are_dropped_and_displace_nothing(method):
    faulty = [
        Span(8, 0, "TOWN"),
        Span(2, 2, "TOWN"),
        Span(-1, 9, "TOWN"),
        Span(0, 10**30, "TOWN"),
        Span(0, 9, "X"),
    ]
    assert merge([faulty, [*faulty, ANN], [ANN]], method) == [ANN]


@pytest.mark.parametrize(
    ("runs", "method", "threshold", "code"),
    [
        ([], "vote", None, "no-runs"),
        ([[]], "mean", None, "unknown-method"),
        ([[]], "vote", 0, "bad-threshold"),
        ([[]], "vote", 0.5, "bad-threshold"),
        ([[]], "vote", 2, "bad-threshold"),
        ([[]], "longest", 1, "bad-threshold"),
    ],
)
def test_refusals(runs, method, threshold, code):
    with pytest.raises(Refused) as refused:
        merge(runs, method, threshold=threshold)
    assert refused.value.errors[0].code == code


def test_labels_must_agree_only_as_far_as_the_grain_compares_them():
    clinician, town, unknown = (ANN._replace(label=label) for label in ("CLINICIAN", "TOWN", "PHI"))
    runs = [[ANN], [clinician], [clinician], [town], [unknown]]
    assert merge(runs, "vote") == []
    assert merge(runs, "vote", grain="category") == [clinician]
    assert merge(runs, "vote", grain="category", threshold=4) == []
    assert merge(runs, "vote", grain="binary", threshold=5) == [clinician]
    assert merge([[unknown], [unknown]], "vote", grain="binary") == [ANN]
    assert merge([[ANN, town], []], "vote", grain="binary") == []


@pytest.mark.parametrize(("method", "code"), [("vote", "D1+D2"), ("longest", "D1+D2"), ("priority", "D9")])
def test_a_span_keeps_the_code_that_most_runs_mean(method, code):
    profile = parse_profile(PROFILE_SOURCE + '[codes]\nseparators = "+"\nignore = ["-1"]')
    tables = (
        f"document,label,start,end,code\na,CLIENT,0,3,{it}\na,TOWN,17,22,\n"
        for it in ("-1", "D9", "D1+D2", "d2+d1", "-1")
    )
    runs = [read_run(io.BytesIO(table.encode()), profile, TEXTS, name="run.csv").spans for table in tables]
    assert merge_annotations(runs, TEXTS, profile, method) == (
        {"a": [ANN, ALDER], "b": []},
        {"a": [(code,), ()], "b": []},
    )
