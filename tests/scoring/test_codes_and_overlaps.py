import random
from itertools import product

import pytest

from scoring import CodedSpan, Refused, Scorer, Span
from scoring.analysis import RunAnalysis
from scoring.analysis.report import render_report
from scoring.annotations import annotate, by_document, select
from scoring.profile import load_profile, parse_profile
from tests import naive_scoring as naive

LABELS = """
[labels]
FINDING = ["DISEASE", "SYMPTOM"]
DRUG = ["DRUG"]
[subsets]
some = ["DISEASE", "DRUG"]
"""
PROFILE = parse_profile(LABELS + '[codes]\nseparators = "+|"\nprefixes = ["MeSH:"]\nignore = ["-1"]')
CODES = ["", "-1", "d1", " D1", "MESH:D1", "d2", "d1+d2", "D2 | mesh:d1", "d3|-1", "d3", "+", "MESH:-1"]
TEXTS = {"a": "x" * 40, "b": "y" * 40}


def random_spans(chance, width, like=()):
    spans = []
    for _ in range(chance.randint(0, 14)):
        start = chance.randint(-2, width)
        end = start + chance.choice([-1, 0, 1, 1, 2, 3, 5, 12])
        if chance.random() < 0.03:
            start, end = chance.choice([(start, 2**61), (-(2**61), end)])
        span = start, end, chance.choice(["DISEASE", "disease", "DISEASE", "SYMPTOM", "DRUG", "ODD"])
        if (like or spans) and chance.random() < 0.4:
            span = chance.choice([*like, *spans])[:3]
        spans.append((*span, chance.choice(CODES)))
    return spans


@pytest.mark.parametrize("unit", ["overlap", "partial", "link", "concept"])
def test_the_units_agree_with_the_plain_rules_in_any_order(unit):
    chance = random.Random(unit)
    measures = {
        f"{subset + '_' if subset else ''}{grain}{unit}": (subset, grain, unit)
        for subset, grain in product([None, "some"], ["", "category_", "binary_"])
    }
    for _ in range(150):
        width = chance.choice([4, 12, 40])
        gold = {name: random_spans(chance, width) for name in TEXTS}
        run = {name: random_spans(chance, width, gold[name]) for name in TEXTS}
        scorer = Scorer.from_spans(TEXTS, gold, PROFILE)
        score = scorer.score(run, list(measures))
        backwards = scorer.score({name: spans[::-1] for name, spans in run.items()}, list(measures))
        assert backwards.as_json()["measures"] == score.as_json()["measures"]
        for measure, steps in measures.items():
            expected = [naive.count("", gold[name], run[name], PROFILE, *steps) for name in TEXTS]
            assert score.counts[measure].tolist() == expected, (measure, gold, run)


def score(gold, run, measure):
    return Scorer.from_spans(TEXTS, {"a": gold}, PROFILE).score({"a": run}, [measure])


def counts(gold, run, measure):
    return [score(gold, run, measure)[measure][name] for name in ("tp", "fp", "fn")]


def drugs(*offsets):
    return [Span(start, end, "DRUG") for start, end in offsets]


def test_overlap_gives_up_an_exact_match_for_two_pairs_and_partial_does_not():
    gold, run = drugs((0, 4), (3, 8)), drugs((3, 8), (7, 9))
    assert counts(gold, run, "overlap") == [2, 0, 0]
    assert counts(gold, run, "partial") == [1, 1, 1]


def test_touching_spans_do_not_overlap_and_a_shared_character_counts_a_half():
    assert counts(drugs((0, 4), (10, 14)), drugs((4, 8), (13, 20)), "partial") == [0.5, 1.5, 1.5]


def test_a_gold_span_takes_any_of_its_codes_and_each_wrong_guess_is_a_false_positive():
    gold = [CodedSpan(0, 4, "DRUG", "d1"), CodedSpan(0, 4, "DRUG", "d2"), CodedSpan(5, 9, "DRUG", None)]
    assert counts(gold, [(0, 4, "DRUG", "D2"), (5, 9, "DRUG")], "link") == [1, 0, 0]
    assert counts(gold, [(0, 4, "DRUG", code) for code in ("d1", "d2", "d3")], "link") == [1, 1, 0]
    assert counts(gold, [(0, 4, "DRUG", "d1+d2")], "link") == [0, 1, 1]
    assert counts(gold, [(20, 30, "DRUG", "d1+d2")], "concept") == [2, 0, 0]
    assert counts([(0, 4, "DRUG", "386661006")], [(0, 4, "DRUG", 386661006)], "link") == [1, 0, 0]


def test_twenty_thousand_spans_that_all_overlap():
    gold, run = (drugs(*((n, 50_000 + n + shift) for n in range(20_000))) for shift in (0, 1))
    assert counts(gold, run, "overlap") == [20_000, 0, 0]
    assert counts(gold, run, "partial") == [10_000, 10_000, 10_000]


def test_type_macro_f1_is_the_mean_over_the_types_of_the_gold():
    gold = [*drugs((0, 1), (2, 3), (4, 5)), (6, 7, "DISEASE")]
    found = score(gold, [*drugs((0, 1)), (6, 7, "DISEASE"), (8, 9, "SYMPTOM")], "entity")
    assert found.type_macro_f1 == found.as_json()["type_macro_f1"] == (1 / 2 + 1) / 2


def test_the_signature_follows_the_codes_and_not_their_spelling():
    def signature(*codes):
        gold = [(start, 9, "DRUG", code) for start, code in enumerate(codes)]
        return Scorer.from_spans(TEXTS, {"a": gold}, PROFILE).signature

    assert signature("d1+d2", "") == signature("MESH:D2|d1", "-1")
    assert len({signature(*codes) for codes in [("d1", ""), ("", "d1"), ("d2", ""), ("", "")]}) == 4


def test_a_profile_without_the_newer_tables_has_the_hash_that_was_published():
    assert [load_profile(name).rules_hash for name in ("meddocan", "i2b2-2014")] == ["647e6664", "8be5cf6c"]
    tables = ["", "[codes]", '[codes]\nignore = ["-1"]', '[uima]\ntype = "a.B"\nfeature = "c"']
    assert len({parse_profile(LABELS + table).rules_hash for table in tables}) == len(tables)


@pytest.mark.parametrize(
    ("source", "line", "said"),
    [
        ('labels = ["A"]\nmeasures = ["binary_link"]', 2, "Add a [codes] table"),
        ('labels = ["A"]\n[codes]\nseparator = "+"', 3, "Did you mean “separators”?"),
        ('labels = ["A"]\n[codes]\nseparators = ["+"]', 3, "characters in quotes"),
        ('labels = ["A"]\n[codes]\nignore = [-1]', 3, "must be a list of names"),
        ('labels = ["A"]\ncodes = true', 2, "must be a table"),
        ('labels = ["A"]\n[uima]\ntype = "a.B"', 2, "the feature that holds their label"),
    ],
)
def test_faults_in_the_tables_for_codes_and_uima(source, line, said):
    with pytest.raises(Refused) as refused:
        parse_profile(source)
    assert [(error.line, said in error.message) for error in refused.value.errors] == [(line, True)]


def test_codes_that_the_profile_would_not_read_are_an_error():
    with pytest.raises(ValueError, match=r"no \[codes\] table"):
        Scorer.from_spans(TEXTS, {"a": [(0, 1, "DRUG", "d1")]}, parse_profile(LABELS))


def test_codes_stay_with_their_spans():
    spans = {"a": [(5, 9, "DRUG", "z"), (0, 4, "DRUG"), (5, 9, "drug", "y")], "b": [(0, 1, "DRUG", "x")]}
    chosen = select(annotate(spans, PROFILE, ["a", "b"]), ["b", "a"])
    assert by_document(chosen, chosen.codes.tolist()) == {"b": [("x",)], "a": [(), ("y", "z")]}


def test_the_analysis_names_right_spans_with_wrong_codes():
    gold = [(start, start + 2, "DRUG", "d1") for start in (0, 3, 6, 9)]
    run = [(0, 2, "DRUG", "MESH:D1"), (3, 5, "DRUG", "<d2>"), (6, 8, "DRUG"), (9, 12, "DRUG", "d2")]
    scorer = Scorer.from_spans(TEXTS, {"a": gold}, PROFILE)
    spans = annotate({"a": run}, PROFILE, ["a"])
    analysis = RunAnalysis(scorer.corpus, spans, PROFILE)
    shown = [(error.kind, analysis.show(error)) for error in analysis.errors]
    assert [(kind, row.start, row.gold.code, row.run.code) for kind, row in shown] == [
        ("wrong-code", 3, "d1", "<d2>"),
        ("wrong-code", 6, "d1", ""),
        ("wrong-boundary", 9, "d1", "d2"),
    ]
    assert analysis.confusion() == {("DRUG", "DRUG"): 3, ("DRUG", None): 1, (None, "DRUG"): 1}
    assert [segment.state for segment in analysis.segments("a")[:3]] == ["correct", "", "mismatch"]
    page = render_report(scorer, [("run", spans, scorer.score(spans, ["partial"]))])
    assert "DRUG 3–5 &lt;d2&gt;" in page
    assert "<td>3.5</td>" in page

    without_codes = annotate({"a": [span[:3] for span in run]}, PROFILE, ["a"])
    for other in (
        RunAnalysis(scorer.corpus, spans, PROFILE, units=["entity"]),
        RunAnalysis(scorer.corpus, without_codes, PROFILE),
    ):
        assert [error.kind for error in other.errors] == ["wrong-boundary"]
        assert "wrong-code" not in other.kinds
