import json
import random
from collections import Counter

import lxml.html
import pytest

from scoring import Scorer, Span
from scoring.analysis import RunAnalysis, cut_segments, excerpt, find_consensus
from scoring.analysis.report import render_report
from scoring.annotations import annotate
from scoring.profile import parse_profile
from scoring.spans import DetailedSpan, DocumentCode, Relation

TEXT = "Ana Soler, 54, saw Dr Gil in Lugo on Monday."
ANA, AGE, GIL, LUGO = Span(0, 9, "PATIENT"), Span(11, 13, "AGE"), Span(22, 25, "DOCTOR"), Span(29, 33, "CITY")
MONDAY = Span(37, 43, "DATE")


def analyse(text, gold, run):
    scorer = Scorer.from_spans({"1-a": text}, {"1-a": gold}, "i2b2-2014")
    return RunAnalysis(scorer.corpus, annotate({"1-a": run}, scorer.profile, ["1-a"]), scorer.profile)


def test_errors_by_kind():
    halves, wrong = [Span(0, 3, "PATIENT"), Span(4, 9, "PATIENT")], Span(22, 25, "PATIENT")
    analysis = analyse(TEXT, [ANA, AGE, GIL, LUGO], [*halves, AGE, wrong, MONDAY])
    assert [(error.kind, error.gold, error.run) for error in analysis.errors] == [
        ("wrong-boundary", ANA, halves[0]),
        ("wrong-boundary", ANA, halves[1]),
        ("wrong-type", GIL, wrong),
        ("missed", LUGO, None),
        ("spurious", None, MONDAY),
    ]
    assert analysis.confusion() == {
        ("AGE", "AGE"): 1,
        ("DOCTOR", "PATIENT"): 1,
        ("PATIENT", None): 1,
        ("CITY", None): 1,
        (None, "PATIENT"): 2,
        (None, "DATE"): 1,
    }
    assert analysis.exposed_patients() == {"1": [("1-a", LUGO)]}
    assert [(segment.text, segment.state) for segment in analysis.segments("1-a") if segment.state] == [
        *(("Ana", "mismatch"), (" ", "missed"), ("Soler", "mismatch"), ("54", "correct")),
        *(("Gil", "mismatch"), ("Lugo", "missed"), ("Monday", "spurious")),
    ]


def test_any_spans_are_all_accounted_for():
    chance = random.Random(0)
    offsets = [*range(-1, 9), 2**61]
    for _ in range(200):
        gold, run = (
            {Span(*chance.choices(offsets, k=2), chance.choice(["AGE", "ODD"])) for _ in range(8)}
            for _ in "gr"
        )
        run |= set(sorted(gold)[:2])
        analysis = analyse("abc de", gold, run)
        assert {error.gold for error in analysis.errors} - {None} == gold - run
        assert {error.run for error in analysis.errors} - {None} == run - gold
        for side, spans in enumerate((gold, run)):
            sums = Counter(pair[side] for pair in analysis.confusion().elements() if pair[side])
            assert sums == Counter(span.label for span in spans)
        segments = analysis.segments("1-a")
        assert "".join(segment.text for segment in segments) == "abc de"
        for segment in segments:
            covering = {span for span in run if span.start <= segment.start < span.end}
            assert set(segment.run) <= covering
            assert len(segment.run) == min(len(covering), 3)


def test_excerpts_and_segments_of_impossible_spans():
    assert excerpt(TEXT, GIL, context=3) == ("Dr ", "Gil", " in")
    assert excerpt(TEXT, Span(10**30, -4, "AGE"), context=3) == ("ay.", "", "")
    assert len(excerpt("x" * 10**6, Span(0, 10**6, "AGE")).mention) < 200
    assert cut_segments("", [ANA], []) == []


def test_consensus():
    scorer = Scorer.from_spans({"d": TEXT}, {"d": [ANA, AGE, GIL]}, "i2b2-2014")
    doctor = Span(19, 25, "DOCTOR")
    runs = [[ANA, LUGO, doctor, MONDAY], [LUGO, doctor, MONDAY], [LUGO, doctor, AGE], [LUGO]]
    found = find_consensus(
        scorer.corpus, (annotate({"d": r}, scorer.profile, ["d"]) for r in runs), scorer.profile
    )
    assert found == (4, [("d", GIL)], [("d", LUGO, 4, None), ("d", doctor, 3, GIL)])


def test_the_report_keeps_every_kind_of_text_as_text():
    markup = '</script><img src=x onerror="x">{0}'
    scorer = Scorer.from_spans({markup: markup}, {markup: [(0, len(markup), "PATIENT")]}, "i2b2-2014")
    spans = annotate({markup: [(0, 9, markup)]}, scorer.profile, [markup])
    page = lxml.html.fromstring(render_report(scorer, [(markup, spans, scorer.score(spans))] * 2))
    assert not page.xpath("//img | //*[@onerror] | //*[@src] | //*[@href]")
    assert len(page.xpath("//script")) == 2
    assert json.loads(page.get_element_by_id("data").text)["texts"] == [markup]
    assert markup in page.xpath("//tr[@data-kind='wrong-boundary']//mark/text()")


MEDICATION = parse_profile("""
labels = ["Drug", "Dose", "Problem"]
attributes = ["Negation", "Certainty"]
[relations]
types = ["Dose-Drug", "Reason-Drug", "Interacts"]
symmetric = ["Interacts"]
""")
NOTE = "left and right knee pain: insulin 5 mg, aspirin 2 g"
LEFT, RIGHT = DetailedSpan([(0, 4), (15, 24)], "Problem"), DetailedSpan([(9, 24)], "Problem")
INSULIN, FIVE, ASPIRIN, TWO = (26, 33, "Drug"), (34, 38, "Dose"), (40, 47, "Drug"), (48, 51, "Dose")


def structured(gold, run, profile=MEDICATION, units=("entity", "attribute", "relation")):
    scorer = Scorer.from_spans({"d": NOTE}, {"d": gold}, profile)
    return RunAnalysis(scorer.corpus, annotate({"d": run}, profile, ["d"]), profile, units)


def test_fragments_attributes_and_relations():
    spans = [INSULIN, FIVE, ASPIRIN, TWO]
    gold = [
        *(LEFT, RIGHT._replace(attributes={"Negation": True}), *spans),
        *(Relation("Dose-Drug", FIVE, INSULIN), Relation("Dose-Drug", TWO, ASPIRIN)),
        *(Relation("Reason-Drug", LEFT, INSULIN), Relation("Interacts", INSULIN, ASPIRIN)),
    ]
    run = [
        *((0, 24, "Problem"), RIGHT, *spans),
        *(Relation("Dose-Drug", INSULIN, FIVE), Relation("Reason-Drug", TWO, ASPIRIN)),
        *(Relation("Dose-Drug", FIVE, ASPIRIN), Relation("Interacts", ASPIRIN, INSULIN)),
    ]
    analysis = structured(gold, run)
    rows = {error.kind: analysis.show(error) for error in analysis.errors}
    assert {kind: [side and side.text for side in row[2:]] for kind, row in rows.items()} == {
        "wrong-boundary": ["left … knee pain", "left and right knee pain"],
        "wrong-attribute": ["right knee pain", "right knee pain"],
        "missed-relation": ["left … knee pain → insulin", None],
        "reversed-relation": ["5 mg → insulin", "insulin → 5 mg"],
        "spurious-relation": [None, "5 mg → aspirin"],
        "mistyped-relation": ["2 g → aspirin", "2 g → aspirin"],
    }
    assert rows["wrong-boundary"].parts[:4] == ["", "left", " and right ", "knee pain"]
    assert rows["wrong-boundary"].gold.place == "0–4; 15–24"
    assert [side.attributes for side in rows["wrong-attribute"][2:]] == ["NEGATION=TRUE", ""]
    assert analysis.totals() == {"entity": (1, 1), "attribute": (2, 2), "relation": (3, 3)}
    assert [error.kind for error in structured(gold, run, units=["entity"]).errors] == ["wrong-boundary"]


def test_the_words_between_fragments_are_not_marked():
    analysis = structured([LEFT], [(5, 8, "Problem")])
    assert [error.kind for error in analysis.errors] == ["missed", "spurious"]
    marked = [(segment.text, segment.state) for segment in analysis.segments("d") if segment.state]
    assert marked == [("left", "missed"), ("and", "spurious"), ("knee pain", "missed")]


def test_codes_of_a_document_and_relations_between_codes():
    profile = parse_profile('labels = ["Drug"]\n[codes]\nprefixes = ["MESH:"]\n[relations]\ntypes = ["CID"]')
    gold = [(*INSULIN, "D1"), DocumentCode("D2"), DocumentCode("D3"), Relation("CID", "D1", "D2")]
    run = [INSULIN, DocumentCode("mesh:d2"), DocumentCode("D4"), Relation("CID", "D2", "MESH:D1")]
    analysis = structured(gold, run, profile, ["concept", "concept_relation"])
    assert [
        (error.kind, *(side and side.text for side in analysis.show(error)[2:])) for error in analysis.errors
    ] == [
        ("wrong-code", "insulin", "insulin"),
        ("reversed-relation", "D1 (insulin) → D2", "D2 → D1 (insulin)"),
        ("missed-code", "D3", None),
        ("missed-code", "D1 (insulin)", None),
        ("spurious-code", None, "D4"),
    ]


@pytest.mark.parametrize("relations", ["relation", "concept_relation"])
def test_the_totals_are_the_scorers(relations):
    profile, chance = parse_profile(MEDICATION.source + '[codes]\nseparators = "|"'), random.Random(relations)
    measures, types = ["entity", "attribute", relations, "concept"], ["Dose-Drug", "Interacts", "Odd"]

    def span():
        offsets = sorted(chance.sample([0, 4, 9, 14, 15, 24], chance.choice([2, 2, 4])))
        code, negation = chance.choice([None, "a", "A|b", "c"]), chance.random() < 0.3
        fragments = list(zip(offsets[::2], offsets[1::2], strict=True))
        return DetailedSpan(fragments, chance.choice(["Drug", "Dose"]), code, {"Negation": negation})

    def side(shared):
        spans = [*shared, *(span() for _ in range(3))]
        pairs = [chance.sample(among, 2) for among in [spans] * 5 + ["abc"] * 2]
        codes = [DocumentCode(chance.choice("abd"), "Drug")]
        return {"d": [*spans, *codes, *(Relation(chance.choice(types), *pair) for pair in pairs)]}

    for _ in range(150):
        shared = [span()._replace(code="a") for _ in range(3)]
        scorer = Scorer.from_spans({"d": NOTE}, side(shared), profile)
        run = annotate(side(shared), profile, ["d"], {"d": NOTE})
        score = scorer.score(run, measures)
        totals = RunAnalysis(scorer.corpus, run, profile, measures).totals()
        assert totals == {measure: (score[measure]["fp"], score[measure]["fn"]) for measure in measures}
