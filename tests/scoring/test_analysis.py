import json
import random
from collections import Counter

import lxml.html

from scoring import Scorer, Span
from scoring.analysis import RunAnalysis, cut_segments, excerpt, find_consensus
from scoring.analysis.report import render_report
from scoring.annotations import annotate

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
