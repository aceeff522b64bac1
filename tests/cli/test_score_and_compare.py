import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cli.main import main
from scoring.run_files import packed_name, run_name

ROOT = Path(__file__).resolve().parents[2]
GOLD, RUNS = ROOT / "tests/data/inputs/gold.zip", ROOT / "tests/data/inputs/runs"
CLEAN = RUNS / "clean.zip"


def call(command, *arguments, profile="meddocan", status=0, env=None):
    result = CliRunner().invoke(
        main, [command, "--profile", profile, *map(str, arguments)], env=env, catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def test_score_as_json():
    result = call("score", "--json", GOLD, RUNS / "run.tar.gz", RUNS / "reversed.zip")
    assert list(result) == ["profile", "signature", "documents", "runs"]
    assert (result["profile"], result["documents"]) == ("meddocan", 4)
    first, second = result["runs"]
    assert (first["name"], first["warnings"], second["warnings"][0]["code"]) == ("run", [], "bad-offsets")
    assert list(first["measures"]) == ["entity", "binary_entity", "merged_span"]
    assert first["measures"]["entity"].items() >= {"tp": 13, "fp": 2, "fn": 3, "f1": 26 / 31}.items()
    assert list(first["categories"]["NAME"]) == ["tp", "fp", "fn", "precision", "recall", "f1"]
    assert sum(figures["tp"] for figures in first["types"].values()) == 13


def test_chosen_measures_sentences_and_documents(tmp_path):
    by_document = call("score", "--json", "--by", "document", GOLD, CLEAN)["runs"][0]["by_document"]["entity"]
    assert sum(figures["fn"] for figures in by_document.values()) == 3
    table = tmp_path / "sentences.tsv"
    table.write_text("document\tsentences\n" + "".join(f"{name}\t25\n" for name in by_document))
    (run,) = call("score", "--json", "--sentences", table, "--measure", "token", GOLD, CLEAN)["runs"]
    assert (list(run["measures"]), run["leak"], run["leak_estimated"]) == (["token"], 0.03, False)


def test_tables_for_people():
    output = call("score", "--by", "category", "--by", "type", "--by", "document", GOLD, CLEAN)
    for words in (
        "0.8387",
        "entity by category",
        "FECHAS",
        "nota-1",
        "Leak is estimated",
        "profile:meddocan@",
    ):
        assert words in output


@pytest.mark.service
def test_several_processes_keep_the_order_and_name_each_refused_run():
    def score(*names):
        program = [sys.executable, "-c", "from cli.main import main; main()"]
        arguments = ["score", "--profile", "meddocan", "--json", GOLD, *(RUNS / f"{n}.zip" for n in names)]
        result = subprocess.run([*program, *arguments], capture_output=True, cwd=ROOT, check=False)
        return result.returncode, json.loads(result.stdout)

    status, result = score("xml", "reversed", "clean", "bom")
    found = [(run["name"], run["measures"]["entity"]["fp"]) for run in result["runs"]]
    assert (status, found) == (0, [("xml", 2), ("reversed", 3), ("clean", 2), ("bom", 2)])
    status, result = score("clean", "truncated", "xml", "texts-only")
    found = [(error["code"], error["message"].split(":")[0]) for error in result["errors"]]
    assert (status, found) == (1, [("unreadable-file", "In truncated"), ("no-documents", "In texts-only")])


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["score", "--measure", "entities", GOLD, CLEAN], "unknown-measure"),
        (["score", GOLD, "absent.zip"], "unreadable-file"),
        (["score", "--html", CLEAN / "report.html", GOLD, CLEAN], "file-error"),
        (["compare", "--measure", "leak", GOLD, CLEAN], "unknown-measure"),
        (["compare", "--unit", "patient", GOLD, CLEAN], "no-patients"),
    ],
)
def test_refusals(arguments, code):
    assert call(*arguments, "--json", status=1)["errors"][0]["code"] == code


def test_limits_come_from_the_environment():
    result = call("score", "--json", GOLD, CLEAN, status=1, env={"SPANBOARD_MAX_SPANS": "2"})
    assert result["errors"][0]["code"] == "limit-exceeded"


@pytest.mark.parametrize("option", ["--alpha=nan", "--alpha=1", "--shuffles=0", "--seed=-1"])
def test_wrong_calls(option):
    assert "Invalid value" in call("compare", option, GOLD, CLEAN, status=2)


@pytest.mark.parametrize(("out", "file"), [("a/report.html", "a/report.html"), ("a/b", "a/b/index.html")])
def test_the_html_report(tmp_path, out, file):
    call("score", "--html", tmp_path / out, GOLD, CLEAN, RUNS / "reversed.zip")
    page = (tmp_path / file).read_text(encoding="utf-8")
    for words in ("0.8387", 'data-kind="missed"', "Confusion matrix", "every run missed (3)"):
        assert words in page


def test_compare_as_json():
    arguments = ["--json", "--shuffles", 99, GOLD, RUNS / "reversed.zip", CLEAN, GOLD, RUNS / "xml.zip"]
    result = call("compare", *arguments)
    assert result.items() >= {"measure": "entity", "shuffles": 99, "alpha": 0.1, "seed": 0}.items()
    ranking = [(run["name"], run["rank"]) for run in result["runs"]]
    assert ranking == [("reversed", 4), ("clean", 2), ("gold", 1), ("xml", 2)]
    assert result["runs"][2].items() >= {"f1": 1, "f1_interval": [1, 1], "rank_interval": [1, 1]}.items()
    assert result["pairs"][4] == {"a": "clean", "b": "xml", "p_precision": 1, "p_recall": 1, "p_f1": 1}
    assert call("compare", "--holm", *arguments)["pairs"][1]["p_f1"] > result["pairs"][1]["p_f1"]


def test_the_half_matrix_lists_where_runs_do_not_differ(tmp_path):
    namesake = shutil.copy(CLEAN, tmp_path)
    lines = call("compare", "--alpha", 0.99, "--p-values", GOLD, CLEAN, GOLD, namesake).splitlines()
    rows = [" ".join(line.split()) for line in lines if line.startswith("(")]
    assert rows == ["(1) gold", f"(2) {CLEAN} .", f"(3) {namesake} . P,R,F1"]


def test_compare_by_patient(tmp_path):
    profile = tmp_path / "one-patient.toml"
    profile.write_text("extends = 'meddocan'\npatient_pattern = '^(nota)'\n")
    result = call("compare", "--json", "--unit", "patient", GOLD, CLEAN, GOLD, profile=str(profile))
    assert result["pairs"][0]["p_f1"] == 1
    assert result["runs"][0]["f1_interval"] == [26 / 31, 26 / 31]


@pytest.mark.parametrize(
    ("file", "name"),
    [("a/run.TAR.GZ", "run"), ("rate-0.01.zip", "rate-0.01"), ("run.dat", "run"), (".zip", ".zip")],
)
def test_run_names(file, name):
    assert run_name(packed_name(Path(file))) == name


@pytest.mark.parametrize("command", ["score", "compare"])
@pytest.mark.parametrize("runs", [1, 4])
def test_running_out_of_memory_is_a_refusal(monkeypatch, command, runs):
    monkeypatch.setattr("scoring.scorer.count_by_label", lambda *sides: bytearray(2**60))
    (error,) = call(command, "--json", GOLD, *[CLEAN] * runs, status=1)["errors"]
    assert error["code"] == "out-of-memory"


def test_a_refusal_of_the_gold_says_so():
    assert "In the gold: No texts" in call("score", CLEAN, GOLD, status=1)


def test_output_in_an_encoding_that_lacks_a_letter(tmp_path):
    run = shutil.copy(CLEAN, tmp_path / "Łódź.zip")
    result = CliRunner(charset="cp1252").invoke(main, ["score", "--profile", "meddocan", str(GOLD), str(run)])
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "?ód?")


@pytest.mark.service
def test_output_redirected_on_windows(tmp_path):
    run = shutil.copy(CLEAN, tmp_path / "Łódź.zip")
    program = [sys.executable, "-c", "from cli.main import main; main()", "score", "--profile", "meddocan"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252:surrogateescape"}
    result = subprocess.run([*program, GOLD, run], capture_output=True, cwd=ROOT, env=environment, check=True)
    assert result.stdout.decode("cp1252").splitlines()[0] == "?ód?"


def test_compare_ranks_on_another_figure_and_says_what_it_can_detect():
    arguments = ["--rank-on", "recall", GOLD, RUNS / "reversed.zip", CLEAN, GOLD]
    result = call("compare", "--json", *arguments)
    found = [(run["rank"], run["recall"]) for run in result["runs"]]
    assert (result["rank_on"], found) == ("recall", [(2, 13 / 16), (2, 13 / 16), (1, 1)])
    own, _, fourfold, _ = result["detectable_difference"]["by_size"]
    assert (own["units"], fourfold) == (4, {"units": 16, "difference": own["difference"] / 2})
    leaders = call("compare", "--json", *arguments[:4], GOLD)["detectable_difference"]
    assert result["leaders_detectable_difference"] == leaders
    output = call("compare", *arguments)
    assert "between the leaders" in output and "The leaders are 0.1875 apart: not significant." in output
    for words in ("Ranking by entity recall", "R (95%)", f"{own['difference']:.4f}", "for 3 pairs"):
        assert words in output


@pytest.fixture
def linking(tmp_path):
    """Forty notes with one coded span each, a background text, and a function that writes a table."""
    texts = tmp_path / "texts"
    texts.mkdir()
    for name in (*range(40), "background"):
        (texts / f"{name}.txt").write_text("high fever")
    (tmp_path / "profile.toml").write_text('labels = ["SIGN"]\nmeasures = ["partial", "link"]\n[codes]')

    def table(name, start, code):
        rows = "".join(f"{number}\t{start}\t10\tSIGN\t{code}\n" for number in range(40))
        (tmp_path / name).write_text("document\tstart\tend\tlabel\tcode\n" + rows)
        return tmp_path / name

    def run(command, *arguments):
        gold = ["--texts", texts, "--scored", "annotated", table("gold.tsv", 0, "c1")]
        return call(command, *gold, *arguments, profile=str(tmp_path / "profile.toml"))

    return table, run


def test_codes_and_halves_with_texts_apart_from_the_gold(linking):
    table, run = linking
    runs = table("right.tsv", 0, "C1"), table("wrong.tsv", 0, "c2"), table("bare.tsv", 5, "")
    result = run("score", "--json", *runs)
    found = [[entry["measures"][name]["tp"] for name in ("partial", "link")] for entry in result["runs"]]
    assert (result["documents"], found) == (40, [[40, 40], [40, 0], [20, 0]])
    warned = ["no-codes" in [warning["code"] for warning in entry["warnings"]] for entry in result["runs"]]
    assert warned == [False, False, True]
    assert "partial 20.0 20.0 20.0 0.5000" in " ".join(run("score", runs[2]).split())


def test_holm_gets_more_shuffles_or_says_that_it_cannot_tell(linking):
    table, run = linking
    arguments = ["--holm", "--p-values", "--shuffles", 9, table("a.tsv", 0, ""), table("b.tsv", 5, "")]
    output = run("compare", *arguments)
    assert "(2) b  .\n" in output
    assert "rest on 9,999 shuffles" in output
    output = run("compare", "--alpha", 1e-6, *arguments)
    assert "(2) b  P?,R?,F1?\n" in output
    assert output.count("too few shuffles to tell") == 4


def test_codes_that_the_profile_does_not_read_are_named_under_gold_warnings(linking, tmp_path):
    table, run = linking
    (tmp_path / "profile.toml").write_text('labels = ["SIGN"]')
    for command in ("score", "compare"):
        result = run(command, "--json", table("run.tsv", 0, ""))
        assert [warning["code"] for warning in result["gold_warnings"]] == ["unscored-annotations"]


def test_other_figures_are_reported_and_rank(tmp_path):
    folder = ROOT / "tests/data/structure/medication"
    files, profile = [folder / "gold.zip", *sorted(folder.glob("runs/*"))], str(folder / "profile.toml")
    options = ["--measure", "entity+relation", "--figure", "label_macro_f1", "--figure", "f5"]
    found = call("score", "--json", *options, *files, profile=profile)["runs"][0]["measures"]
    assert found["entity+relation"]["label_macro_f1"] == pytest.approx(0.867484, abs=5e-7)
    printed = call("score", *options, "--html", tmp_path, *files, profile=profile)
    assert all(text in printed for text in ("F1 by label", "F1 by document", "0.8675", "0.8754"))
    assert "macro" not in printed

    options = ["--measure", "entity+relation", "--rank-on", "label_macro_f1", "--shuffles", 99]
    compared = call("compare", "--json", *options, *files, profile=profile)
    assert compared["runs"][0]["label_macro_f1"] == found["entity+relation"]["label_macro_f1"]
    assert compared["pairs"][0]["p_label_macro_f1"] == 0.01
    assert "F1 by label (95%)" in call("compare", "--p-values", *options, *files, profile=profile)


@pytest.mark.parametrize(("command", "option"), [("score", "--figure"), ("compare", "--rank-on")])
def test_a_figure_that_no_measure_has_is_refused(command, option):
    assert "the unit concept" in call(command, option, "map", GOLD, CLEAN, status=1)
    assert "There is no figure “f0”" in call(command, option, "f0", GOLD, CLEAN, status=2)
