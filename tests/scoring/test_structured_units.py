"""Every unit and figure, on fragments, attributes, relations and a document's codes."""

import random
from itertools import product

import pytest

from scoring import DetailedSpan, DocumentCode, Refused, Relation, Scorer
from scoring.figures import FIGURES, figure_named
from scoring.measures import pairing
from scoring.measures.units import UNITS
from scoring.profile import parse_profile
from scoring.tally import Tally, pool
from tests import naive_structure as naive

SOURCE = """
attributes = ["Negation", "Certainty"]
[labels]
FINDING = ["DISEASE", "SYMPTOM"]
DRUG = ["DRUG"]
[subsets]
some = ["DISEASE", "DRUG"]
[relations]
types = ["TREATS", "WITH"]
symmetric = ["WITH"]
[codes]
separators = "|"
"""
PROFILE = parse_profile(SOURCE)
LABELS = ["DISEASE", "DISEASE", "SYMPTOM", "DRUG", "ODD"]
CODES = ["A", "B", "C", "D", "A|B", "E|C"]
FIGURE_NAMES = ["f1", "f2", "f0.5", "label_macro_f1", "document_mean_f1"]
SCOPES = list(product([None, "some"], ["", "category_", "binary_"]))


def random_span(chance, width):
    offsets = sorted(chance.sample(range(width + 3), chance.choice([2, 2, 4, 6])))
    attributes = {name: chance.choice("YN") for name in PROFILE.attributes if chance.random() < 0.3}
    code = chance.choice([None, *CODES])
    return DetailedSpan(
        list(zip(offsets[::2], offsets[1::2], strict=True)), chance.choice(LABELS), code, attributes
    )


def varied(chance, span, width):
    *first, (start, end) = span.fragments
    change = chance.choice(["label", "code", "attributes", "fragments", None, None])
    other = random_span(chance, width)._replace(fragments=[*first, (start, end + chance.randint(1, 3))])
    return span._replace(**{change: getattr(other, change)}) if change else span


def random_document(chance, width, like=()):
    """Few labels on a short text, so that spans often repeat, interleave and nearly match."""
    if chance.random() < 0.1:
        return []
    spans = [random_span(chance, width) for _ in range(chance.randint(1, 4))]
    spans += [varied(chance, chance.choice(spans), width) for _ in range(2)]
    spans += [varied(chance, item, width) for item in like if isinstance(item, DetailedSpan)]
    types = ["TREATS", "WITH", "WITH", "OTHER"]
    related = [
        Relation(chance.choice(types), *chance.choices(spans, k=2)) for _ in range(chance.randint(0, 5))
    ]
    for item in like:
        if isinstance(item, Relation) and not isinstance(item.head, str) and chance.random() < 0.8:
            ends = [varied(chance, end, width) for end in item[1:]]
            spans += ends
            related.append(Relation(item.type, *ends[:: chance.choice([1, 1, -1])]))
    related += [
        Relation(chance.choice(types), *chance.choices(CODES, k=2)) for _ in range(chance.randint(0, 2))
    ]
    codes = [DocumentCode(chance.choice(CODES), chance.choice(LABELS)) for _ in range(chance.randint(0, 4))]
    chance.shuffle(spans)
    return [*codes, *spans, *related]


def random_case(chance):
    width = chance.choice([5, 12, 30])
    texts = {name: "".join(chance.choices("aab-", k=width)) for name in "abc"}
    gold = {name: random_document(chance, width) for name in texts}
    return texts, gold, {name: random_document(chance, width, gold[name]) for name in texts}


def name_of(subset, grain, unit):
    return f"{subset + '_' if subset else ''}{grain}{unit}"


@pytest.mark.parametrize("unit", UNITS)
def test_each_unit_and_its_figures_agree_with_the_plain_rules(unit, cases=40):
    chance, matches = random.Random(unit), 0
    for _ in range(cases):
        texts, gold, run = random_case(chance)
        score = Scorer.from_spans(texts, gold, PROFILE).score(run, [name_of(*s, unit) for s in SCOPES])
        for scope in SCOPES:
            tally = score.tallies[name_of(*scope, unit)]
            expected = [naive.count(texts[n], gold[n], run[n], PROFILE, *scope, unit) for n in texts]
            assert tally.counts.tolist() == [naive.summed(each.values()) for each in expected], (gold, run)
            for name in FIGURE_NAMES:
                assert figure_named(name).exact(tally) == naive.figure(name, expected), (name, gold, run)
            matches += tally["tp"].sum()
    assert matches > 2 * cases


def test_map_agrees_with_the_plain_rule():
    chance = random.Random(0)
    for _ in range(60):
        texts, gold, run = random_case(chance)
        score = Scorer.from_spans(texts, gold, PROFILE).score(run, [name_of(*s, "concept") for s in SCOPES])
        for scope in SCOPES:
            sides = [
                [naive.Document(s[n], PROFILE, *scope).ranked_concepts() for s in (gold, run)] for n in texts
            ]
            expected = naive.mean([naive.average_precision(*each) for each in sides if each[0]])
            assert FIGURES["map"].exact(score.tallies[name_of(*scope, "concept")]) == expected, (gold, run)


def test_the_codes_of_spans_rank_by_their_rows_in_a_file(tmp_path):
    scorer = Scorer.from_spans(TEXTS, {"a": [DocumentCode("A", "DRUG")]}, PROFILE)
    rows = ["a,20,24,DRUG,B", "a,10,14,DRUG,C", "a,30,34,DRUG,A", "a,0,4,DRUG,D", "a,5,9,DRUG,A"]
    (tmp_path / "run.csv").write_text("\n".join(["document,start,end,label,code", *rows]))
    assert scorer.score_file(tmp_path / "run.csv", ["concept"])["concept"]["map"] == 1 / 3


@pytest.mark.parametrize("units", [("entity", "relation"), ("partial", "concept", "concept_relation")])
def test_pooled_measures_add_their_counts_label_by_label(units):
    chance, name = random.Random(1), "+".join(units)
    for _ in range(20):
        texts, gold, run = random_case(chance)
        score = Scorer.from_spans(texts, gold, PROFILE).score(run, [name, *units])
        expected = []
        for n in texts:
            parts = [naive.count(texts[n], gold[n], run[n], PROFILE, None, "", unit) for unit in units]
            expected.append({k: naive.summed(p[k] for p in parts if k in p) for k in set().union(*parts)})
        for figure in FIGURE_NAMES:
            assert score[name][figure] == float(naive.figure(figure, expected))
        without_labels = pool([Tally.from_counts(score.counts[unit]) for unit in units])
        assert without_labels == Tally.from_counts(score.counts[name])


def test_gold_scores_1_against_itself_under_every_measure_and_figure():
    chance, measures = random.Random(2), [*PROFILE.all_measures, "entity+relation"]
    texts = {f"note-{number}": "ab-" * 12 for number in range(30)}
    gold = {name: random_document(chance, 30) for name in texts}
    score = Scorer.from_spans(texts, gold, PROFILE).score(gold, measures)
    for measure, tally in score.tallies.items():
        figures = [figure for figure in (*FIGURES.values(), figure_named("f5")) if figure.can_use(tally)]
        assert {figure.exact(tally) for figure in figures} == {1}, measure
        assert Tally.from_bytes(tally.to_bytes()) == tally


TEXTS = {"a": "x" * 40}
PAIN, DRUG = DetailedSpan([(0, 4), (10, 14)], "SYMPTOM", "A"), DetailedSpan([(20, 24)], "DRUG")


def signature(*listed, profile=PROFILE):
    return Scorer.from_spans(TEXTS, {"a": listed}, profile).signature


def test_the_signature_covers_all_structure_and_no_order():
    golds = [
        [PAIN, DRUG],
        [PAIN._replace(fragments=[(0, 14)]), DRUG],
        [PAIN._replace(fragments=[(0, 5), (10, 14)]), DRUG],
        [PAIN._replace(attributes={"Negation": True}), DRUG],
        [PAIN._replace(attributes={"Certainty": True}), DRUG],
        [PAIN, DRUG._replace(attributes={"Negation": True})],
        *([PAIN, DRUG, Relation(*each)] for each in [("TREATS", PAIN, DRUG), ("TREATS", DRUG, PAIN)]),
        *([PAIN, DRUG, Relation(*each)] for each in [("WITH", PAIN, DRUG), ("WITH", "A", "B")]),
        *([PAIN, DRUG, DocumentCode(*each)] for each in [("A", "DRUG"), ("B", "DRUG"), ("A", "SYMPTOM")]),
    ]
    assert len({signature(*gold) for gold in golds}) == len(golds)
    assert signature(*golds[8]) == signature(Relation("with", DRUG, PAIN), DRUG, PAIN)
    assert signature(*golds[9]) == signature(Relation("WITH", "b", "a"), DRUG, PAIN)
    chance = random.Random(3)
    reordered = parse_profile(SOURCE.replace('["DISEASE", "SYMPTOM"]', '["SYMPTOM", "DISEASE"]'))
    for _ in range(20):
        gold = random_document(chance, 8)
        assert signature(*gold) == signature(*gold[::-1], profile=reordered)


def test_only_gold_with_several_codes_in_one_place_has_the_second_rules():
    assert signature((0, 4, "DRUG", "A"), (0, 4, "SYMPTOM", "a"), (5, 9, "DRUG", "B|C")).endswith("scoring:1")
    assert signature((0, 4, "DRUG", "A"), (0, 4, "DRUG", "B")).endswith("scoring:2")
    assert signature((0, 4, "DRUG", "A"), (0, 4, "SYMPTOM", "B")).endswith("scoring:2")


@pytest.mark.parametrize("unit", ["overlap", "partial", "overlap_relation"])
def test_a_crowded_run_is_paired_in_batches_with_the_same_result(unit, monkeypatch):
    monkeypatch.setattr(pairing, "BATCH_PAIRS", 6)
    test_each_unit_and_its_figures_agree_with_the_plain_rules(unit, cases=12)


def test_no_run_makes_more_pairs_than_the_gold_can_use(monkeypatch):
    """So on ordinary gold no run is refused for its overlaps, which would tell where the gold's spans are."""
    monkeypatch.setattr(pairing, "MAX_PAIRS", 20 * 20)
    doses = [(10 + 2 * number, 11 + 2 * number, "SYMPTOM") for number in range(21)]
    run = {"a": [DetailedSpan([(0, 5), (9, 500 + number)], "SYMPTOM") for number in range(3000)]}
    assert Scorer.from_spans(TEXTS, {"a": doses[:20]}, PROFILE).score(run, ["overlap"])["overlap"]["tp"] == 20
    with pytest.raises(Refused, match="more than 400 ways"):
        Scorer.from_spans(TEXTS, {"a": doses}, PROFILE).score(run, ["overlap"])


@pytest.mark.parametrize(
    ("keys", "measure", "advice"),
    [
        ("", "attribute", "attributes ="),
        ("attributes = []", "binary_attribute", "attributes"),
        ("", "entity+overlap_relation", r"\[relations\]"),
        ("[codes]", "concept_relation", r"\[relations\]"),
        ('[relations]\ntypes = ["R"]', "concept_relation", r"\[codes\]"),
        ("", "entity+entity", "different measures"),
        ("", "entity+tokn", "“token”"),
        ("", "entity+leak", "is a rate"),
        ("", "entity+", "no measure"),
    ],
)
def test_a_measure_that_the_profile_cannot_give_is_refused_with_advice(keys, measure, advice):
    with pytest.raises(Refused, match=advice):
        parse_profile(f'labels = ["A"]\nmeasures = ["{measure}"]\n{keys}')
    if keys != "attributes = []":
        with pytest.raises(Refused, match=advice):
            parse_profile(f'labels = ["A"]\n{keys}').measure(measure)
