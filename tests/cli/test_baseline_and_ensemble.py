import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from baselines import METHODS, SYSTEMS
from cli.main import main
from scoring.annotations import spans_by_document
from scoring.writers import write_spans
from tests.invented_notes import PROFILE, PROFILE_SOURCE, corpus, notes

ROOT = Path(__file__).resolve().parents[2]
NO_FINDINGS = {"errors": [], "warnings": []}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clinic.toml").write_text(PROFILE_SOURCE, encoding="utf-8")
    golds = {
        "train.zip": notes(10, seed=1),
        "more": corpus({"9-1": "In [TOWN Far\r\nHaven] now."}),
        "texts": corpus(
            {"1-1": "\ufeffPatient: Ada Okonkwo\r\nOf Far\r\nHaven or Eastmere, 1/2/2019.", "2-1": ""}
        ),
    }
    for name, gold in golds.items():
        write_spans(spans_by_document(gold.spans, PROFILE), PROFILE, Path(name), "brat", gold.texts, True)


def spanboard(command, arguments, status=0, profile="clinic.toml"):
    words = arguments.split() if isinstance(arguments, str) else list(map(str, arguments))
    result = CliRunner().invoke(
        main, [command, *(["--profile", profile] if profile else []), *words], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


def findings(run, texts="texts", profile="clinic.toml"):
    return json.loads(spanboard("validate", ["--json", texts, run], profile=profile).stdout)


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_system_writes_a_valid_run(system):
    result = spanboard("baseline", f"--system {system} --train train.zip more --out run.zip texts")
    assert "Documents: 2." in result.stdout
    assert "Spans: 0." not in result.stdout
    assert findings("run.zip") == NO_FINDINGS


@pytest.mark.parametrize(
    "arguments",
    [
        "--train train.zip more --out run texts",
        "--train train.zip --train more --out run texts",
        "--out run --train train.zip more texts",
        "--train=train.zip more texts --out=run",
        "texts --out run --train train.zip more",
        "--out run --train train.zip more -- texts",
    ],
)
def test_train_takes_several_golds(arguments):
    spanboard("baseline", f"--system dictionary {arguments}")
    written = Path("run/1-1.ann").read_text(encoding="utf-8")
    assert "Haven" in written
    assert "Eastmere" in written


def test_training_gold_may_have_a_folder_for_each_track():
    for folder, label in (("ner", "TOWN"), ("other", "CLIENT")):
        gold = corpus({"a": f"In [{label} Eastmere]."})
        write_spans(
            spans_by_document(gold.spans, PROFILE), PROFILE, Path("both", folder), "brat", gold.texts, True
        )
    spanboard("baseline", "--system dictionary --train both --gold-folder other --out run texts")
    assert "CLIENT" in Path("run/1-1.ann").read_text(encoding="utf-8")


def test_rules_alone_need_no_training():
    spanboard("baseline", "--system rules --out run texts", profile="i2b2-2014")
    assert "DATE" in Path("run/1-1.ann").read_text(encoding="utf-8")
    assert "needs --train" in spanboard("baseline", "--system crf --out run texts", status=2).stderr


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_saved_model_tags_with_the_same_bytes_as_training_anew(system):
    training = f"--system {system} --train train.zip more"
    spanboard("baseline", f"{training} --out anew.zip texts")
    assert "holds mentions" in spanboard("baseline", f"--save models/kept {training}").stdout
    Path("clinic.toml").unlink()
    spanboard("baseline", "--model models/kept --out saved.zip texts", profile=None)
    assert Path("saved.zip").read_bytes() == Path("anew.zip").read_bytes()
    content = json.loads(gzip.decompress(Path("models/kept").read_bytes()))
    assert (content["format"], content["system"], content["profile"]) == (1, system, PROFILE_SOURCE)


def test_a_saved_model_keeps_its_recall_bias_unless_given_another():
    training = "--system crf --train more"
    spanboard("baseline", f"{training} --recall-bias 1 --save kept --out wide.zip texts")
    spanboard("baseline", f"{training} --out plain.zip texts")
    for option, same in (("", "wide.zip"), ("--recall-bias 0", "plain.zip")):
        spanboard("baseline", f"--model kept {option} --out saved.zip texts")
        assert Path("saved.zip").read_bytes() == Path(same).read_bytes()
    assert Path("wide.zip").read_bytes() != Path("plain.zip").read_bytes()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-20], "damaged"),
        (lambda data: data[:-6] + bytes(6), "damaged"),
        (lambda data: b"", "no model"),
        (lambda data: b"T1\tTOWN 0 3", "no model"),
        (lambda data: gzip.compress(b"[]"), "no model"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b'"words"', b'"w"')), "damaged"),
        (
            lambda data: gzip.compress(gzip.decompress(data).replace(b'"format": 1', b'"format": 2')),
            "format 2",
        ),
    ],
)
def test_a_faulty_model_is_refused(damage, words):
    spanboard("baseline", "--system dictionary --train more --save kept")
    Path("kept").write_bytes(damage(Path("kept").read_bytes()))
    assert words in spanboard("baseline", "--model kept --out run texts", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--model kept --profile meddocan --out run texts", 1, "another profile"),
        ("--model kept --recall-bias 1 --out run texts", 1, "only for: crf"),
        ("--model absent --out run texts", 1, "cannot be read"),
        ("--model kept --system crf --out run texts", 2, "Leave out"),
        ("--model kept texts", 2, "--out OUT"),
        ("--system rules --out run", 2, "TEXTS"),
        ("--out run texts", 2, "--system"),
        ("--system rules --save more", 1, "MODEL must be a file"),
        ("--system rules --save clinic.toml", 1, "MODEL must be a file"),
        ("--system rules --train train.zip --save train.zip", 1, "MODEL must be a file"),
        ("--system rules --save run.zip --out run.zip texts", 1, "MODEL must be a file"),
        ("--system rules --save kept/inner", 1, "cannot be written"),
    ],
)
def test_options_that_do_not_fit_are_explained(arguments, status, words):
    spanboard("baseline", "--system dictionary --train more --save kept")
    assert words in spanboard("baseline", arguments, status).stderr


@pytest.mark.service
def test_the_same_seed_gives_the_same_bytes_in_any_process_and_loads_no_django():
    program = "import sys, cli.main; cli.main.main(standalone_mode=False); assert 'django' not in sys.modules"
    for hash_seed, golds in (("1", "train.zip more"), ("2", "more train.zip")):
        arguments = f"baseline --profile clinic.toml --system hybrid --recall-bias 1 --train {golds}"
        subprocess.run(
            [sys.executable, "-c", program, *arguments.split(), "--out", f"{hash_seed}.zip", "texts"],
            env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(ROOT)},
            check=True,
        )
    assert Path("1.zip").read_bytes() == Path("2.zip").read_bytes()


@pytest.mark.parametrize("out", ["more", "texts", "train.zip", "clinic.toml"])
def test_no_input_is_overwritten(out):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = spanboard("baseline", f"--system dictionary --train train.zip more --out {out} texts", status=1)
    assert "unwritable" in result.stderr
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.parametrize("method", METHODS)
def test_an_ensemble_of_faulty_runs_is_valid(method):
    rows = "document,label,start,end\n1-1,CLIENT,10,21\n1-1,CLIENT,9,3\n1-1,ALIEN,0,30\n"
    rows += "1-1,TOWN,21,23\n7,TOWN,0,1\n"
    Path("a.csv").write_text(rows)
    Path("b.csv").write_text(rows)
    result = spanboard("ensemble", f"--method {method} --out merged texts a.csv b.csv")
    assert "In b.csv" in result.stderr
    assert "are left out" in result.stderr
    assert "CLIENT 10 21\tAda Okonkwo" in Path("merged/1-1.ann").read_text()
    assert findings("merged") == NO_FINDINGS


def test_an_ensemble_keeps_codes_and_can_ignore_labels():
    Path("clinic.toml").write_text(PROFILE_SOURCE + "[codes]", encoding="utf-8")
    for name, label in (("a", "CLIENT"), ("b", "TOWN")):
        Path(f"{name}.csv").write_text(f"document,label,start,end,code\n1-1,{label},10,21,C42\n")
    assert "Spans: 0." in spanboard("ensemble", "--method vote --out merged texts a.csv b.csv").stdout
    spanboard("ensemble", "--method vote --measure binary_entity --out merged texts a.csv b.csv")
    written = Path("merged/1-1.ann").read_text()
    assert "CLIENT 10 21" in written
    assert "C42" in written


def test_an_ensemble_names_the_run_that_it_refuses():
    Path("broken.zip").write_bytes(Path("train.zip").read_bytes()[:100])
    result = spanboard("ensemble", "--method vote --out merged texts texts broken.zip", status=1)
    assert "In broken.zip" in result.stderr
    assert not Path("merged").exists()


def test_an_ensemble_of_published_runs_is_valid(shared_data):
    texts, runs = shared_data / "meddocan/test-brat.zip", (shared_data / "meddocan/third-party").glob("*.zip")
    spanboard("ensemble", ["--method", "longest", "--out", "all.zip", texts, *runs], profile="meddocan")
    assert findings("all.zip", texts, "meddocan") == NO_FINDINGS
