"""Fragments, attributes and relations in each format that has them."""

import io
import json
from pathlib import Path

import pytest

from scoring import DetailedSpan, DocumentCode, Refused, Relation
from scoring.annotations import annotate
from scoring.profile import load_profile, parse_profile
from scoring.readers import Limits, read_gold
from scoring.writers import write_annotations
from tests.objects import objects_by_document
from tests.run_files import codes, read, refused, stream

PROFILE = parse_profile("""labels = ["Drug", "Problem"]
attributes = ["Negation", "Certainty"]
[relations]
types = ["Treats", "Interacts"]
symmetric = ["Interacts"]
[codes]
[uima]
type = "custom.Span"
feature = "label"
""")
FLAT = parse_profile('labels = ["Drug", "Problem"]')
TEXTS = {"a": "left and right knee: aspirin, warfarin"}
KNEE = DetailedSpan(((0, 4), (15, 19)), "PROBLEM", None, {"CERTAINTY": "POSSIBLE", "NEGATION": "TRUE"})
ASPIRIN, WARFARIN = DetailedSpan(((21, 28),), "DRUG", None, {}), DetailedSpan(((30, 38),), "DRUG", None, {})
HELD = [KNEE, ASPIRIN, WARFARIN, Relation("TREATS", ASPIRIN, KNEE), Relation("INTERACTS", ASPIRIN, WARFARIN)]
SPANS = "T1\tProblem 0 4;15 19\tleft knee\nT2\tDrug 21 28\taspirin\nT3\tDrug 30 38\twarfarin\n"
BRAT = f"{SPANS}A1\tNegation T1\nA2\tCertainty T1 Possible\nR1\tTreats Arg1:T2 Arg2:T1\n*\tInteracts T3 T2\n"
MEDICATION = Path(__file__).parents[2] / "data" / "structure" / "medication"


def held(upload, profile=PROFILE):
    reading = read(upload, TEXTS, profile)
    assert codes(reading) == []
    return objects_by_document(reading.spans, profile)["a"]


def record(relations, ids=(None, None, None), knee=None):
    knee = knee or {"fragments": [[0, 4], [15, 19]], "negation": True, "Certainty": "possible"}
    spans = [
        knee | {"label": "Problem"},
        *({"start": s, "end": e, "label": "Drug"} for s, e in [(21, 28), (30, 38)]),
    ]
    spans = [span | {"id": id} for span, id in zip(spans, ids, strict=True)]
    return json.dumps({"document": "a", "spans": spans, "relations": relations})


def relations(knee, aspirin, warfarin, keys=("type", "head", "tail")):
    rows = [("Treats", aspirin, knee), ("Interacts", warfarin, aspirin)]
    return [dict(zip(keys, row, strict=True)) for row in rows]


def bioc(relations, text=TEXTS["a"]):
    return f"""<collection><document><id>a</id><passage><offset>0</offset><text>{text}</text>
<annotation id="1"><infon key="type">Problem</infon><infon key="Negation">true</infon>
<infon key="certainty">Possible</infon><location offset="0" length="4"/><location offset="15" length="4"/>
<text>left ... knee</text></annotation>
<annotation id="2"><infon key="type">Drug</infon><location offset="21" length="7"/></annotation>
<annotation id="3"><infon key="type">Drug</infon><location offset="30" length="8"/></annotation>
</passage>{relations}</document></collection>"""


NODES = """<relation><infon key="type">Treats</infon><node refid="1" role="Arg2"/>
<node refid="2" role="Arg1"/></relation>
<relation><infon key="type">Relation</infon><infon key="relation type">Interacts</infon>
<node refid="3" role="x"/><node refid="2" role="x"/></relation>"""
OFFSETS = [{"start": start, "end": end} for start, end in [(0, 19), (21, 28), (30, 38)]]
SAME = {
    "brat": {"a.ann": BRAT},
    "brat backwards": {"a.ann": "\n".join(reversed(BRAT.splitlines()))},
    "brat with spaces": {"a.ann": BRAT.replace("\t", " ").lower()},
    "brat's other ways": {
        "a.ann": BRAT.replace("A1", "M1")
        .replace("Arg1:T2 Arg2:T1", "Arg2:T1 Arg1:T2\t")
        .replace("0 4;15 19\tleft knee", "15 19;0 2;2 4\tknee left")
        + "E1\tEvent:T2 Theme:T1\nA3\tNegation E1\nR2\tTreats Arg1:E1 Arg2:T1\nA4\tNegation T2 false\n"
    },
    "JSON by id": record(relations("x", "y", "z"), "xyz"),
    "JSON by numeric id": record(relations(2, 1, 0), [2, 1, 0]),
    "JSON from pandas": record(relations(2.0, 1.0, 0.0), [2.0, 1, "0"]),
    "BioC with numbered relations": bioc(NODES.replace("<relation>", '<relation id="2">')),
    "JSON by position": record(relations(0, 1, 2)),
    "JSON by offsets": record(relations([0, 19], [21, 28, "Drug"], [30, 38])),
    "doccano": record(relations(7, 8, 9, ("type", "from_id", "to_id")), [7, 8, 9]),
    "Prodigy": record(relations(*OFFSETS, ("label", "head_span", "child_span"))),
    "JSON as a table": record(
        relations(0, 1, 2),
        knee={"offsets": "0 4;15 19", "attributes": {"Negation": "true", "certainty": "Possible"}},
    ),
    "BioC": bioc(NODES),
    "two formats": {"a.ann": BRAT, "run.xml": bioc(NODES)},
}


@pytest.mark.parametrize("upload", SAME.values(), ids=SAME)
def test_each_format_gives_the_same(upload):
    assert held(upload) == HELD


def test_attributes_in_xml_and_uima():
    xml = '<r><TAGS><Drug start="21" end="28" certainty="Possible" Negation="false"/></TAGS></r>'
    xmi = (
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:c="http:///custom.ecore">'
        '<c:Span begin="21" end="28" label="Drug" Certainty="possible" negation="false"/></xmi:XMI>'
    )
    assert (
        held({"a.xml": xml})
        == held({"a.xmi": xmi})
        == [ASPIRIN._replace(attributes={"CERTAINTY": "POSSIBLE"})]
    )


def test_a_value_is_the_same_with_its_accent_apart():
    composed, apart = (held({"a.ann": f"{SPANS}A1\tCertainty T1 {each}"}) for each in ("n\xe9", "ne\u0301"))
    assert composed == apart


def test_a_star_line_is_every_pair_of_its_members():
    assert (
        len([each for each in held({"a.ann": f"{SPANS}*\tInteracts T1 T2 T3"}) if type(each) is Relation])
        == 3
    )
    many = (
        "".join(f"T{n}\tDrug 0 {n}\n" for n in range(1, 31))
        + "* Interacts "
        + " ".join(f"T{n}" for n in range(1, 31))
    )
    assert refused({"a.ann": many}, TEXTS, profile=PROFILE, limits=Limits(spans=400)).code == "limit-exceeded"


@pytest.mark.parametrize(
    "upload",
    [
        {"run.txt": "a\tTreats\tD1\tD2\n"},
        "a|t|left and right knee:\na|a|aspirin, warfarin\na\tTreats\tD1\tD2\t0.9\n",
        bioc(
            '<relation><infon key="relation">Treats</infon>'
            '<infon key="Drug">D1</infon><infon key="Problem">D2</infon></relation>'
        ),
        bioc(
            '<relation><infon key="entity2">D2</infon><infon key="entity1">D1</infon>'
            '<infon key="type">Treats</infon></relation>'
        ),
        bioc(
            '<relation><infon key="role1">Drug|D1</infon><infon key="role2">Problem|D2</infon>'
            '<infon key="type">Treats</infon>'
            '<node refid="1" role="0,1"/><node refid="2" role="0,2"/></relation>'
        ),
        '{"id": "a", "relations": [{"type": "Treats", "head": {"code": "D1"}, "tail": {"code": "D2"}}]}',
    ],
)
def test_relations_between_codes(upload):
    assert [each for each in held(upload) if type(each) is Relation] == [Relation("TREATS", "D1", "D2")]


@pytest.mark.parametrize(
    ("upload", "line"),
    [
        ({"a.ann": f"{SPANS}R1\tTreats Arg1:T2 Arg2:T9"}, 4),
        ({"a.ann": f"{SPANS}*\tInteracts T2 T9"}, 4),
        ({"a.ann": f"{SPANS}R1\tTreats Arg1:T2"}, 4),
        ({"a.ann": f"{SPANS}A1\tNegation T9"}, 4),
        ({"a.ann": f"{SPANS}A1\tCertainty T1 Yes\nA2\tCertainty T1 No"}, 5),
        (record(relations(0, 1, 3)), 1),
        (record(relations("x", "y", "y"), "xyy"), 1),
        (record(relations(0, 1, 2), [1, 2, 3]), 1),
        (record([{"type": "Treats", "head": 0}]), 1),
        (bioc(NODES.replace('refid="3"', 'refid="9"')), 9),
    ],
)
def test_what_names_a_missing_span_is_malformed_if_it_is_read(upload, line):
    error = refused(upload, TEXTS, profile=PROFILE)
    assert (error.code, error.line) == ("malformed", line)
    assert len(held(upload, FLAT)) == 3


def test_an_unknown_type_is_kept_with_a_warning():
    reading = read({"a.ann": f"{SPANS}T4\tDose 5 8\nR1\tCures Arg1:T2 Arg2:T1"}, TEXTS, PROFILE)
    [warning] = reading.warnings
    assert (warning.code, warning.count) == ("unknown-label", 2)
    assert "DOSE" in warning.message and "CURES" in warning.message
    assert objects_by_document(reading.spans, PROFILE)["a"][-1].type == "CURES"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("0 4;15 19\tleft elbow", "text-mismatch"),
        ("0 4;9 7;15 19", "bad-offsets"),
        ("0 4;15 99", "bad-offsets"),
    ],
)
def test_fragments_are_checked(line, code):
    assert codes(read({"a.ann": f"T1\tProblem {line}"}, TEXTS, PROFILE)) == [code]


def test_files_that_differ_only_in_a_relation_are_two_runs():
    upload = {"1/a.ann": BRAT, "2/a.ann": BRAT.replace("Arg1:T2 Arg2:T1", "Arg1:T1 Arg2:T2")}
    assert refused(upload, TEXTS, profile=PROFILE).code == "duplicate-document"


@pytest.mark.parametrize("upload", [SAME["brat"], {"g.jsonl": SAME["JSON by id"]}, {"g.xml": SAME["BioC"]}])
def test_gold_names_what_the_profile_does_not_read(upload):
    [notice] = read_gold(stream(upload | {"a.txt": TEXTS["a"]}), FLAT).notices
    assert (notice.code, notice.count) == ("unscored-annotations", 4)
    assert all(name in notice.message.lower() for name in ("negation", "certainty", "treats", "interacts"))


def test_gold_without_an_annotation_says_what_it_holds():
    content = '{"document": "a", "text": "x", "spans": [], "events": [{"kind": "visit"}]}'
    with pytest.raises(Refused, match=r"no span.*keys document, text, spans, events, kind") as caught:
        read_gold(stream(content), FLAT)
    assert caught.value.errors[0].code == "no-spans"


def test_a_run_that_was_passed_over_names_its_keys():
    [warning] = read('{"document": "a", "spans": [], "found": [{"from": 1}]}', TEXTS, FLAT).warnings
    assert warning.code == "no-spans" and "document, spans, found, from" in warning.message


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("run.xml", "<GateDocument><AnnotationSet/></GateDocument>", "GateDocument, AnnotationSet"),
        ("a.xml", "<data><entity><span>1,4</span></entity></data>", "data, entity, span"),
        ("run.json", '{"denotations": [{"obj": "x"}]}', "denotations, obj"),
        ("run.con", 'c="aspirin" 1:4 1:4||t="drug"', 'c="aspirin" 1:4'),
        ("run.json", "", "is empty"),
    ],
)
def test_another_format_is_refused_with_what_it_holds(name, content, said):
    assert said in refused(content, TEXTS, profile=FLAT, name=name).message


EXTRA = [Relation("TREATS", "D1", "D2"), DocumentCode("Z9", "PROBLEM"), DocumentCode("A1", "DRUG")]


@pytest.mark.parametrize(
    ("format", "kept", "dropped"),
    [
        ("jsonl", HELD + EXTRA, {}),
        ("brat", HELD, {"dropped-annotations": 3}),
        ("i2b2", [ASPIRIN, WARFARIN], {"dropped-span": 1, "dropped-annotations": 7}),
    ],
)
def test_writing_keeps_what_the_format_holds_and_counts_the_rest(format, kept, dropped):
    out = io.BytesIO()
    warnings = write_annotations(annotate({"a": HELD + EXTRA}, PROFILE, ["a"]), PROFILE, out, format, TEXTS)
    assert {warning.code: warning.count for warning in warnings} == dropped
    assert held(out.getvalue()) == kept


@pytest.mark.parametrize("format", ["brat", "jsonl"])
def test_the_medication_notes_read_back_the_same(format):
    profile, out = load_profile(MEDICATION / "profile.toml"), io.BytesIO()
    gold = read_gold(MEDICATION / "gold.zip", profile)
    assert (len(gold.spans.start), len(gold.spans.relations.type), gold.warnings) == (758, 341, ())
    assert write_annotations(gold.spans, profile, out, format, gold.texts, with_texts=True) == ()
    again = read_gold(out, profile)
    assert objects_by_document(again.spans, profile) == objects_by_document(gold.spans, profile)
    assert again.warnings == again.notices == ()


def test_gold_names_what_a_relation_holds_besides_its_type_and_arguments():
    infons = '<infon key="type">Treats</infon><infon key="novel">No</infon>'
    in_bioc = bioc(f'<relation>{infons}<node refid="1"/><node refid="1"/></relation>')
    in_json = record([{"type": "Treats", "head": 1, "tail": 0, "novel": "No"}])
    for content in (in_bioc, in_json):
        (notice,) = read_gold(stream(content), PROFILE, texts=stream({"a.txt": TEXTS["a"]})).notices
        assert "Other columns or fields: 1 (novel)" in notice.message
