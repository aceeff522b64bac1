import random
from itertools import product

import pytest

from scoring import Scorer
from scoring.analysis import RunAnalysis
from scoring.annotations import annotate
from scoring.profile import parse_profile
from tests import naive_scoring as naive

PROFILE = """
token_pattern = '''{pattern}'''
patient_pattern = '^(.)-'
[labels]
NAME = ["PATIENT", "DOCTOR"]
DATE = ["DATE"]
[subsets]
hipaa = ["PATIENT", "DATE"]
"""
LABELS = ["PATIENT", "patient", "DOCTOR", "NAME-DOCTOR", "DATE", "NAME/NURSE", "DATE/DOCTOR", "ODD", "ODDER"]
FAR = [2**31, 2**53 + 1, 2**61 - 102, 2**61 - 100]
PATTERNS = [
    *("[a-zA-Z0-9]+", r"\w+", r"\S+", "[^a]+", "(?i)[A-B]+"),
    *(r"\w+|[^\w\s]", "..", r"(a)(b)?", r"\w+(?:[.-]\w+)*", "a.*?b", "ab1|a"),
    *(r"\b\w\w+\b", r"^\w+", r"\w+$", r"(?<=a)\w+", r"\w(?!b)", r"\w++b|\w", r"\b|1"),
    *(r"\b\w+\b", r"(?u)\b[ab]+(?:-\w+)?\B|\.", r"\B\S\S"),
]


def random_case(chance):
    """Short texts and few labels, so that spans often touch, nest and nearly match."""

    def offset(text):
        if chance.random() < 0.08:
            return chance.choice([1, -1]) * chance.choice(FAR)
        return chance.randint(-2, len(text) + 2)

    def spans(text, like=()):
        found = []
        for _ in range(chance.randint(0, 9)):
            if (like or found) and chance.random() < 0.6:
                start, end, label = chance.choice([*like, *found])
                end += chance.choice([0, 0, 0, 1, -1, 2, -2, 3])
                found.append((start, end, chance.choice([label, label, chance.choice(LABELS)])))
            else:
                start = offset(text)
                end = start + chance.randint(1, 5) if chance.random() < 0.6 else offset(text)
                found.append((start, end, chance.choice(LABELS)))
        return found

    names = ["1-a", "1-b", "2-a", "z"][: chance.randint(1, 4)]
    texts = {name: "".join(chance.choices("aab1é𝒳_  .-\n", k=chance.randint(0, 24))) for name in names}
    gold = {name: spans(text) for name, text in texts.items()}
    run = {name: spans(text, gold[name]) for name, text in texts.items() if chance.random() < 0.9}
    return texts, gold, {**run, "not-in-the-gold": [(0, 1, "DATE")]}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_measure_agrees_with_the_plain_rules(pattern):
    profile = parse_profile(PROFILE.format(pattern=pattern))
    chance = random.Random(pattern)
    units = ["entity", "token", "relaxed", "merged_span"]
    measures = {
        f"{subset + '_' if subset else ''}{grain}{unit}": (subset, grain, unit)
        for subset, grain, unit in product([None, "hipaa"], ["", "category_", "binary_"], units)
    }
    for _ in range(25):
        texts, gold, run = random_case(chance)
        score = Scorer.from_spans(texts, gold, profile).score(run, list(measures))
        for measure, steps in measures.items():
            expected = [naive.count(texts[n], gold[n], run.get(n, []), profile, *steps) for n in texts]
            assert score.counts[measure].tolist() == expected, (measure, texts, gold, run)


@pytest.mark.parametrize("pattern", ["[a-zA-Z0-9]+", r"\w+|[^\w\s]"])
def test_breakdowns_and_patients_agree_with_the_plain_rules(pattern):
    profile = parse_profile(PROFILE.format(pattern=pattern))
    chance = random.Random(1)
    for _ in range(60):
        texts, gold, run = random_case(chance)
        scorer = Scorer.from_spans(texts, gold, profile)
        score = scorer.score(run)
        analysis = RunAnalysis(scorer.corpus, annotate(run, profile, list(run)), profile)

        names = [
            naive.count(
                texts[name],
                *(
                    [s for s in side.get(name, []) if profile.resolve(s[2])[0] == "NAME"]
                    for side in (gold, run)
                ),
                *(profile, None, "", "entity"),
            )
            for name in texts
        ]
        assert score.categories["NAME"] == [sum(column) for column in zip(*names, strict=True)]
        for breakdown in (score.categories, score.types):
            totals = [sum(column) for column in zip(*breakdown.values(), strict=True)]
            assert totals == score.counts["entity"].sum(axis=0).tolist()

        for subset in (None, "hipaa"):
            exposing = {
                (name, span)
                for name, contents in analysis.gold.items()
                for span in contents.spans
                if naive.count(texts[name], [span], run.get(name, []), profile, subset, "binary_", "token")[2]
            }
            exposed = analysis.exposed_patients(subset)
            assert {item for items in exposed.values() for item in items} == exposing
            assert set(exposed) == {name[0] for name, _ in exposing}
            assert score.patients["exposed"][subset or "all"]["count"] == len(exposed)


def counts(text, gold, run, measure):
    scorer = Scorer.from_spans({"d": text}, {"d": [(*span, "DATE") for span in gold]}, "i2b2-2014")
    return scorer.score({"d": [(*span, "DATE") for span in run]}, [measure]).counts[measure][0].tolist()


def test_relaxed_gives_up_an_exact_match_for_two_near_ones():
    assert counts("x" * 20, [(0, 5), (0, 7)], [(0, 7), (0, 9)], "relaxed") == [2, 0, 0]


def test_a_joined_span_ends_where_a_nested_one_does():
    assert counts("abc def ghi", [(0, 11), (4, 7)], [(0, 7)], "merged_span") == [1, 0, 1]


def test_a_cut_token_is_not_the_whole_one():
    assert counts("Ana Soler", [(0, 9)], [(0, 7)], "token") == [1, 1, 1]


def test_spans_without_tokens_match_by_their_ends():
    assert counts("a -- b", [(2, 4)], [(3, 4), (9, 4), (2, 3)], "token") == [1, 1, 0]


@pytest.mark.parametrize("pattern", ["[a-zA-Z0-9]+", r"\w+|[^\w\s]", r"\b\w+\b"])
def test_many_long_overlapping_spans_with_labels_of_their_own(pattern):
    """Listing these spans' tokens would take billions of rows."""
    words = 20_000
    profile = parse_profile(PROFILE.format(pattern=pattern))
    text = "abcd " * words * 10
    run = [(5 * n + 1, len(text) - 3, f"ODD{n}") for n in range(words)]
    scorer = Scorer.from_spans({"d": text}, {"d": [(0, len(text), "DATE")]}, profile)
    score = scorer.score({"d": run}, profile.all_measures)
    assert score["token"]["fp"] == sum(words * 10 - n for n in range(words))
    assert score.counts["binary_token"].tolist() == [[words * 10 - 2, words + 1, 2]]
    assert len(score.types) == len(profile.labels) + 101
    assert score.categories["(unknown)"] == [0, words, 0]
