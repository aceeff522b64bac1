"""`agree` and `adjudicate`, on annotators' work as their tools export it."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from cli.main import main
from scoring.annotations import spans_by_document
from scoring.profile import parse_profile
from scoring.readers import read_gold
from tests.run_files import zipped

MEDICATION = Path(__file__).parents[1] / "data/structure/medication"
PROFILE = 'labels = ["NAME", "TOWN"]\n[uima]\ntype = "custom.Span"\nfeature = "label"\n'
TEXT = "Ana Ruiz vive en Soria con Luis.\n"
WORK = {
    "eva": [(0, 8, "NAME"), (17, 22, "TOWN"), (27, 31, "NAME")],
    "jon": [(0, 8, "NAME"), (17, 22, "NAME")],
}


def brat(spans, text=TEXT):
    return "".join(f"T{n}\t{label} {a} {b}\t{text[a:b]}\n" for n, (a, b, label) in enumerate(spans, 1))


def xmi(spans):
    marks = "".join(
        f'<custom:Span xmi:id="{n}" sofa="1" begin="{a}" end="{b}" label="{label}"/>'
        for n, (a, b, label) in enumerate(spans, 2)
    )
    return (
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
        f'xmlns:custom="http:///custom.ecore">{marks}'
        f'<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{TEXT[:-1]}&#10;"/></xmi:XMI>'
    )


def label_studio():
    def result(spans):
        return [{"type": "labels", "value": {"start": a, "end": b, "labels": [it]}} for a, b, it in spans]

    done = [{"completed_by": {"id": 1, "email": who}, "result": result(it)} for who, it in WORK.items()]
    skipped = {"completed_by": 7, "was_cancelled": True, "result": []}
    return json.dumps([{"id": 5, "data": {"text": TEXT, "document": "n1"}, "annotations": [*done, skipped]}])


def tagged(spans):
    tokens = [(0, 3), (4, 8), (9, 13), (14, 16), (17, 22), (23, 26), (27, 31), (31, 32)]
    tags = {a: f"{'IB'[a == s]}-{label}" for s, e, label in spans for a, _ in tokens if s <= a < e}
    return "".join(f"{TEXT[a:b]} {tags.get(a, 'O')}\n" for a, b in tokens)


def each(path, content):
    return {path.format(who): content(spans) for who, spans in WORK.items()}


def table(spans):
    return "document\tstart\tend\tlabel\n" + "".join(f"n1\t{a}\t{b}\t{label}\n" for a, b, label in spans)


FOLDERS = each("{}/n1.ann", brat) | each("{}/n1.txt", lambda spans: TEXT)
LAYOUTS = {
    "folders": FOLDERS,
    "wrapped": {f"export/annotation/{name}": it for name, it in FOLDERS.items()} | {"README.txt": "Hello"},
    "texts apart": each("work/{}/brat/n1.ann", brat) | {"texts/n1.txt": TEXT},
    "inner zips": each("{}.zip", lambda spans: zipped({"n1.ann": brat(spans), "n1.txt": TEXT})),
    "two formats": {"eva/n1.ann": brat(WORK["eva"]), "jon/all.tsv": table(WORK["jon"]), "eva/n1.txt": TEXT},
    "doccano": each("{}.jsonl", lambda spans: json.dumps({"document": "n1", "text": TEXT, "label": spans})),
    "tags": each("{}/n1.conll", tagged) | {"n1.txt": TEXT},
    "tags alone": each("{}/all.conll", tagged),
    "label studio": {"project-3.json": label_studio()},
    "inception": each("annotation/n1.txt/{}.zip", lambda spans: zipped({"user.xmi": xmi(spans)}))
    | {
        "annotation/n1.txt/INITIAL_CAS.xmi": xmi([]),
        "curation/n1.txt/CURATION_USER.xmi": xmi([(0, 3, "TOWN")]),
        "source/n1.txt": TEXT,
        "exportedproject.json": '{"name": "x"}',
    },
}


@pytest.fixture
def run(tmp_path):
    def run(command, files, *more, status=0):
        (tmp_path / "profile.toml").write_text(PROFILE)
        (tmp_path / "work.zip").write_bytes(zipped(files))
        arguments = [command, "--profile", tmp_path / "profile.toml", tmp_path / "work.zip", *more]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in more else result.output

    return run


def test_the_medication_annotators_agree_as_published():
    arguments = ["agree", "--profile", str(MEDICATION / "profile.toml"), str(MEDICATION / "annotators.zip")]
    found = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    expected = json.loads((MEDICATION / "agreement.json").read_text())
    for pair, wanted in zip(found["pairs"], expected, strict=True):
        assert {key: pair[key] for key in wanted} == pytest.approx(wanted, abs=1e-6)
    assert found["mean"]["kappa"] == pytest.approx(sum(pair["kappa"] for pair in expected) / 3, abs=1e-6)
    shown = CliRunner().invoke(main, [*arguments, "--measure", "relation", "--measure", "entity"]).stdout
    assert "0.8791" in shown and "DOSE-DRUG" in shown


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_agreement_and_gold(run, tmp_path, layout):
    found = run("agree", LAYOUTS[layout], "--json")
    [pair] = found["pairs"]
    assert (pair["a"], pair["b"], pair["documents"], pair["f1"]) == ("eva", "jon", 1, 0.4)
    assert found["confusions"] == [{"labels": ["NAME", "TOWN"], "count": 1}]
    assert found["warnings"] == []

    run("adjudicate", LAYOUTS[layout], tmp_path / "out")
    gold = read_gold(tmp_path / "out", parse_profile(PROFILE))
    assert [*spans_by_document(gold.spans, parse_profile(PROFILE)).values()] == [[(0, 8, "NAME")]]
    assert gold.warnings == () and (gold.tokens is not None) == (layout == "tags alone")
    with (tmp_path / "out/disputes.tsv").open(encoding="utf-8") as file:
        assert [(row["dispute"], row["by jon"]) for row in csv.DictReader(file, delimiter="\t")] == [
            ("label", "NAME 17–22 “Soria”"),
            ("presence", "(nothing)"),
        ]


def test_an_empty_file_is_a_document_and_a_majority_settles(run, tmp_path):
    files = FOLDERS | {"kai/n1.ann": brat(WORK["eva"][1:2]), "kai/n2.ann": "", "kai/n2.txt": "Nada."}
    found = run("agree", files | {"kai/n3.txt": "Sin ver."}, "--json")
    assert found["single_annotator"] == [{"document": "n2", "annotator": "kai"}]
    assert "n3" in found["warnings"][0]["message"]
    assert "listed in disputes.tsv: 0" in run("adjudicate", files, tmp_path / "out", "--majority")
    assert (tmp_path / "out/n1.ann").read_text() == brat(WORK["eva"][:2])
    assert "not empty" in run("adjudicate", files, tmp_path / "out", status=1)


DRIFTED = "".join(f"T{a}\t{label} {a + 1} {b + 1}\t{TEXT[a:b]}\n" for a, b, label in WORK["eva"])


@pytest.mark.parametrize(
    "files, code, words",
    [
        ({"eva/n1.ann": "", "eva/n1.txt": TEXT}, "one-annotator", "a folder for each annotator"),
        ({"n1.ann": "", "n2.ann": "", "n1.txt": TEXT}, "one-annotator", "a folder for each annotator"),
        (FOLDERS | {"n1.ann": ""}, "one-annotator", "no annotator's folder"),
        ({"a/1.ann": "", "a/1.txt": "A", "b/2.ann": "", "b/2.txt": "A"}, "no-shared-document", "a: 1, b: 2"),
        (FOLDERS | {"jon/n1.txt": TEXT.replace("con", "sin")}, "duplicate-document", "line 1, at offset 23"),
        (FOLDERS | {"jon/n1.ann": DRIFTED}, "offset-drift", "jon: "),
        (each("{}/n1.ann", brat), "no-documents", "--texts"),
        (
            {"exportedproject.json": "{}", "annotation_ser/n1.txt/eva.ser": "x"},
            "no-documents",
            "UIMA CAS XMI",
        ),
        ({"export.json": label_studio()[:-9]}, "malformed", "not valid JSON"),
    ],
)
def test_bad_input_gets_its_cause(run, files, code, words):
    error = run("agree", files, "--json", status=1)["errors"][0]
    assert error["code"] == code and words in error["message"], error
