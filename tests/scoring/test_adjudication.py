"""Agreement and disputes, against naive counts on random annotators."""

import io
import json
import random
from itertools import combinations

import pytest

from baselines.gold_checks import check_gold
from scoring.adjudication.agreement import measure_agreement
from scoring.adjudication.disputes import merge, merge_work, settle
from scoring.adjudication.results import gold_archive
from scoring.adjudication.statements import Mention, pack, statements_of, unpack
from scoring.annotations import annotate
from scoring.contents import SpanRelation, contents_by_document, fragments_of
from scoring.profile import load_profile, parse_profile
from scoring.readers import read_gold
from scoring.readers.annotators import Annotated
from scoring.spans import DetailedSpan, DocumentCode, Relation, Span

PROFILE = parse_profile("""
labels = ["A", "B", "C"]
attributes = ["Negated"]
[codes]
[relations]
types = ["Near", "Causes"]
symmetric = ["Near"]
""")
TEXT = "ab-cde.f.ghij-kl.mno-p.qr-stu.vw"


def random_annotators(seed):
    """Copies of one gold, each damaged in every way that annotations can differ."""
    rng = random.Random(seed)
    texts = {f"d{number}": TEXT for number in range(4)}

    def span():
        edges = sorted(rng.sample(range(len(TEXT)), 4))
        short = [(edges[0], min(edges[1], edges[0] + 5))]
        fragments = short + [tuple(edges[2:])] * (rng.random() < 0.15)
        attributes = {"Negated": True} if rng.random() < 0.2 else None
        return DetailedSpan(fragments, rng.choice("ABC"), rng.choice([None, "X1", "X2"]), attributes)

    def damaged(it):
        (start, end), *rest = it.fragments
        changes = [
            {"label": "C"},
            {"code": "X3"},
            {"attributes": None},
            {"fragments": [(start, end + 1), *rest]},
        ]
        return it._replace(**rng.choice(changes)) if rng.random() < 0.3 else it

    gold = {name: [span() for _ in range(rng.randrange(6))] for name in texts}
    work = {}
    for annotator in "xyz"[: rng.choice([2, 3])]:
        items = {}
        for name in ["d0", *rng.sample(["d1", "d2", "d3"], 2)]:
            spans = [damaged(it) for it in gold[name]]
            kept = [it for it in spans if rng.random() < 0.85]
            items[name] = kept + [
                Relation(["Near", "Causes"][(at + (rng.random() < 0.1)) % 2], *rng.sample(pair, 2))
                for at, pair in enumerate(combinations(spans[:3], 2))
                if all(it in kept for it in pair) and rng.random() < 0.9
            ]
            items[name] += [span()] * (rng.random() < 0.3)
            extras = [DocumentCode("X1", "A"), DocumentCode("X1", "B"), Relation("Causes", "X1", "X2")]
            items[name] += [it for it in extras if rng.random() < 0.3 * (seed % 2)]
        work[annotator] = annotate(items, PROFILE, sorted(items), texts)
    return Annotated(texts, work)


@pytest.mark.parametrize("seed", range(25))
def test_agreement_is_a_naive_count_and_kappa_is_scikit_learns(seed):
    metrics = pytest.importorskip("sklearn.metrics")
    annotated = random_annotators(seed)
    found = measure_agreement(annotated, PROFILE)
    work = {who: contents_by_document(each, PROFILE) for who, each in annotated.work.items()}
    tokens = [set(range(*match.span())) for match in PROFILE.token_pattern.finditer(TEXT)]
    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == list(combinations(work, 2))
    for pair in found["pairs"]:
        shared = sorted(work[pair["a"]].keys() & work[pair["b"]].keys())
        a, b = ({(name, it) for name in shared for it in work[pair[side]][name].spans} for side in "ab")

        def marked(spans, shared=shared):
            covered = {(name, at) for name, it in spans for edges in fragments_of(it) for at in range(*edges)}
            return [any((name, at) in covered for at in token) for name in shared for token in tokens]

        assert pair["documents"] == len(shared)
        assert pair["f1"] == pytest.approx(2 * len(a & b) / (len(a) + len(b) or 1))
        low, high = pair["measures"]["entity"]["interval"]
        assert low <= pair["f1"] + 1e-9 and pair["f1"] <= high + 1e-9
        for label, figures in pair["measures"]["entity"]["labels"].items():
            counts = [sum(it.label == label for _, it in each) for each in (a & b, a - b, b - a)]
            assert [figures[key] for key in ("both", "only_a", "only_b")] == counts
        if a or b:
            assert pair["kappa"] == pytest.approx(metrics.cohen_kappa_score(marked(a), marked(b)))
        else:
            assert pair["kappa"] is None
    weights = sum(pair["documents"] for pair in found["pairs"])
    assert found["mean"]["f1"] == pytest.approx(
        sum(it["f1"] * it["documents"] for it in found["pairs"]) / weights
    )


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in range(0, 200, 50)])
def test_always_taking_one_side_gives_that_annotators_file(seeds):
    for seed in seeds:
        annotated = random_annotators(seed)
        merged = merge_work(annotated, PROFILE)
        for who, work in annotated.work.items():
            gold = {}
            for name in work.documents:
                agreed, disputes = merged[name]
                sides = (next(it for it in each.versions if who in it.annotators) for each in disputes)
                stored = [unpack(json.loads(json.dumps(pack(side.statements)))) for side in sides]
                gold[name], orphans = settle(agreed, zip(disputes, stored, strict=True))
                assert not orphans
            if not work.is_empty:
                packed = gold_archive(gold, dict.fromkeys(gold, TEXT), PROFILE)
                written = contents_by_document(read_gold(io.BytesIO(packed), PROFILE).spans, PROFILE)
                for name, own in contents_by_document(work, PROFILE).items():
                    assert set(statements_of(written[name])) == set(statements_of(own)), (seed, who, name)


def test_a_relation_is_not_disputed_for_the_bounds_of_its_span():
    short, long, other = Span(0, 2, "A"), Span(0, 6, "A"), Span(9, 13, "B")
    said = {
        who: [Mention(head), Mention(other), SpanRelation("CAUSES", head, other)]
        for who, head in (("x", short), ("y", long))
    }
    agreed, [dispute] = merge(said, PROFILE)
    assert dispute.kind == "bounds" and dispute.majority is None
    corrected = Span(0, 4, "C")
    assert SpanRelation("CAUSES", corrected, other) in settle(agreed, [(dispute, (Mention(corrected),))])[0]
    assert settle(agreed, [(dispute, ())]) == ((Mention(other),), [said["x"][2]])


def test_a_relation_does_not_move_to_the_neighbour_of_a_dropped_span():
    left, right, both, other = Span(0, 2, "A"), Span(4, 6, "A"), Span(0, 6, "A"), Span(9, 13, "B")
    relation = SpanRelation("CAUSES", right, other)
    said = {"x": [*map(Mention, (left, right, other)), relation], "y": [Mention(both), Mention(other)]}
    agreed, [spans, related] = merge(said, PROFILE)
    assert settle(agreed, [(spans, (Mention(left),)), (related, (relation,))]).orphans == [relation]
    assert (
        relation._replace(head=both) in settle(agreed, [(spans, (Mention(both),)), (related, (relation,))])[0]
    )


def test_codes_that_are_spelled_differently_are_no_dispute():
    said = {"x": [Mention(Span(0, 2, "A"), ("x1",))], "y": [Mention(Span(0, 2, "A"), ("X1",))]}
    assert merge(said, PROFILE).disputes == []


def test_the_checks_propose_repeats_dates_labels_and_whole_words():
    text = "Paciente: Ximena Olarte. Vive en Soria, y en Soria. Soria. "
    text += "XIMENA  OLARTE vino el 12/03/2019 a Cuenca."

    def marked(words, label, after=0):
        return Mention(Span(start := text.index(words, after), start + len(words), label))

    town = "TERRITORIO"
    gold = (
        marked("Ximena Olarte", "NOMBRE_SUJETO_ASISTENCIA"),
        marked("Soria", town),
        marked("Soria", town, 40),
        marked("Soria", "PAIS", 51),
        marked("Cuenc", town),
    )
    found = [each for _, each in check_gold({"a": text}, {"a": gold}, load_profile("meddocan"))]
    assert [(each.kind, *each.versions[0].statements) for each in found] == [
        ("two-labels", marked("Soria", town, 51)),
        ("repeat", marked("XIMENA  OLARTE", "NOMBRE_SUJETO_ASISTENCIA")),
        ("rule", marked("12/03/2019", "FECHAS")),
        ("cut-word", marked("Cuenca", town)),
    ]
    assert set(settle(gold, [(each, each.versions[1].statements) for each in found])[0]) == set(gold)
