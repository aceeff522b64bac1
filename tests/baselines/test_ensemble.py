import io

import pytest

from baselines import METHODS, merge_runs
from scoring.annotations import annotate
from scoring.contents import Contents, contents_by_document
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.readers import read_run
from scoring.spans import DetailedSpan, DocumentCode, Relation, Span
from tests.invented_notes import PROFILE, PROFILE_SOURCE

TEXTS = {"a": "Ann Lowe of Port Alder", "b": "Nothing"}
ANN, ANN_LOWE = Span(0, 3, "CLIENT"), Span(0, 8, "CLIENT")
PORT_ALDER, ALDER = Span(12, 22, "TOWN"), Span(17, 22, "TOWN")


def merged_contents(runs, method, profile=PROFILE, **options):
    annotations = [annotate({"a": run}, profile, list(TEXTS)) for run in runs]
    merged = merge_runs(annotations, TEXTS, profile, method, **options)
    contents = contents_by_document(merged.annotations, profile)
    assert contents["b"] == Contents()
    return contents["a"], [warning.count for warning in merged.warnings]


def merge(runs, method, **options):
    return merged_contents(runs, method, **options)[0].spans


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
        Span(0, 10**17, "TOWN"),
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
    merged = contents_by_document(merge_runs(runs, TEXTS, profile, method).annotations, profile)
    assert merged["a"] == Contents([ANN, ALDER], {ANN: (code,)})


STRUCTURED = parse_profile("""
labels = ["CLIENT", "TOWN"]
attributes = ["Negation", "Certainty"]
[codes]
prefixes = ["MESH:"]
[relations]
types = ["LIVES", "NEAR"]
symmetric = ["NEAR"]
""")


def test_fragments_must_agree_and_leave_room_between_them():
    split, lowe = DetailedSpan([(0, 3), (17, 22)], "CLIENT"), Span(4, 8, "CLIENT")
    kept = (0, 22, "CLIENT", ((0, 3), (17, 22)))
    assert merge([[split], [split], [(0, 22, "CLIENT")]], "vote") == [kept]
    assert merge([[split], [(0, 22, "CLIENT")]], "vote") == []
    assert merge([[split], [lowe, ANN]], "priority") == [kept, lowe]
    assert merge([[split], [PORT_ALDER]], "longest") == [PORT_ALDER]


@pytest.mark.parametrize(("method", "values"), [("vote", ("LOW", "TRUE")), ("priority", ("HIGH", "TRUE"))])
def test_each_attribute_is_voted_on(method, values):
    opinions = [
        {"Negation": True, "Certainty": "high"},
        {"Negation": True, "Certainty": "low"},
        {"Certainty": "low"},
    ]
    runs = [[DetailedSpan([ANN[:2]], "CLIENT", attributes=each), ALDER] for each in opinions]
    runs[2][1] = DetailedSpan([ALDER[:2]], "TOWN", attributes={"Negation": True})
    assert merged_contents(runs, method, STRUCTURED)[0].attributes == {ANN: (values,)}


@pytest.mark.parametrize(
    ("method", "types", "dropped"),
    [("vote", ["NEAR"], []), ("priority", ["LIVES"], [1]), ("longest", [], [2])],
)
def test_relations_are_voted_on_and_need_their_spans(method, types, dropped):
    runs = [
        [ANN, ALDER, Relation("LIVES", ANN, ALDER)],
        [ANN, ALDER, Relation("NEAR", ANN, ALDER)],
        [ANN, ALDER, PORT_ALDER, Relation("NEAR", ALDER, ANN), Relation("NEAR", ALDER, PORT_ALDER)],
    ]
    contents, warned = merged_contents(runs, method, STRUCTURED)
    assert contents.relations == [(type, ANN, ALDER) for type in types]
    assert warned == dropped


@pytest.mark.parametrize(("method", "codes"), [("vote", "BCA"), ("longest", "BCADE"), ("priority", "ADBCE")])
def test_a_documents_codes_and_relations_between_codes_are_voted_on(method, codes):
    runs = [[DocumentCode(code, "TOWN") for code in each] for each in ("ADB", ["C", "mesh:b", "A"], "BCE")]
    runs[0].append(Relation("LIVES", "A", "MESH:B"))
    runs[1].append(Relation("LIVES", "a", "b"))
    contents, _ = merged_contents(runs, method, STRUCTURED)
    assert "".join(code for code, _ in contents.document_codes) == codes
    assert contents.code_relations == [("LIVES", "A", "B")]
