import io
import json

import pytest
from click.testing import CliRunner

from benchmarks.rig.files import zipped
from benchmarks.rig.scorers import answers, write_scorer_task
from benchmarks.rig.sealed import ENGINE, IMAGE, MARKER, busybox_image, tarred
from cli.main import main
from scoring.findings import Refused
from scoring.own_scorer import (
    ScorerFailed,
    aligned,
    check_scorer,
    digest_of,
    files_of,
    image_id_of,
    read_scores,
    run_scorer,
)
from scoring.readers import Limits
from scoring.sandbox import Caps, leftovers


def unpacked(content, name="run.zip", folder="", **limits):
    return files_of(io.BytesIO(content), name, Limits(**limits), folder)


@pytest.mark.parametrize(
    ("content", "folder", "paths"),
    [
        (zipped({"a.txt": "", "b/c.txt": ""}), "", ["a.txt", "b/c.txt"]),
        (zipped({"x/y/a": "", "x/.DS_Store": "", "__MACOSX/x/._a": "", "._x": ""}), "", ["y/a"]),
        (tarred({"./x/a": "", "./x/.config": ""}, compression="gz"), "", [".config", "a"]),
        (zipped({"x/one/a": "", "x/two/b": ""}), "two", ["b"]),
        (zipped({"x/a": ""}), "two", ["a"]),
        (b"plain", "", ["run.zip"]),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "", ["run.zip"]),
    ],
)
def test_a_scorer_gets_the_files_as_codabench_lays_them_out(content, folder, paths):
    assert sorted(unpacked(content, folder=folder)) == paths


def test_what_cannot_be_unpacked_within_the_limits_is_refused():
    for content, limits, code in (
        (zipped({"../a": ""}), {}, "unreadable-file"),
        (tarred({"a": ""}, {"gold": "../ref/gold"}), {}, "unreadable-file"),
        (zipped({"a": "x" * 99})[:-30], {}, "unreadable-file"),
        (zipped({"a": "", "b": ""}), {"files": 1}, "limit-exceeded"),
        (zipped({"a": "x" * 99}), {"unpacked_bytes": 98}, "limit-exceeded"),
    ):
        with pytest.raises(Refused) as refused:
            unpacked(content, **limits)
        assert refused.value.errors[0].code == code


def test_the_digest_is_that_of_names_and_contents_alone():
    same = {digest_of(unpacked(it)) for it in (zipped({"a": "1"}), tarred({"top/a": "1"}))}
    assert len(same) == 1 and digest_of({"a": b"2"}) not in same and digest_of({"b": b"1"}) not in same


def test_the_command_comes_from_either_metadata_file():
    legacy = b"\xef\xbb\xbfcommand: python $program/e.py '$input' $output $hidden\r\ndescription: x\r\n"
    assert (
        check_scorer({"metadata": legacy})
        == "python /app/program/e.py '/app/input' /app/output /app/input/ref"
    )
    assert check_scorer({"metadata.yaml": b"description: x", "run": b""}) is None
    for files in ({"score.py": b""}, {"metadata.yaml": b"command: [x"}, {"metadata": b"command:"}):
        with pytest.raises(Refused) as refused:
            check_scorer(files)
        assert refused.value.errors[0].code == "no-scorer"


def test_figures_are_read_from_json_or_lines():
    lines = {"scores.txt": "F1-score:0.5\r\nMacro F1: 1e-05\r\n\r\nnote: none\r\n"}
    assert read_scores(zipped(lines)).figures == {"F1-score": 0.5, "Macro F1": 1e-05}
    both = lines | {"scores.json": '{"a": "0.25", "b": NaN, "c": true, "d": [1], "e": 3}'}
    assert read_scores(zipped(both), ["a"]).figures == {"a": 0.25, "e": 3}


COUNTS = "figure,document,tp,fp,fn\n"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "neither"),
        ({"scores.json": "[1]"}, "no JSON object"),
        ({"scores.json": '{"g": 1}'}, "It gave: g"),
        ({"scores.json": '{"f": Infinity}'}, "no finite number"),
        ({"scores.txt": "f: nan"}, "no finite number"),
        ({"scores.txt": "f: 0.66666", "tallies.csv": COUNTS + "f,a,1,1,0"}, "its tallies give 0.666667"),
        ({"scores.txt": "f: 1", "tallies.csv": COUNTS + "g,a,1,0,0"}, "which the scores lack"),
        ({"scores.txt": "f: 1", "tallies.csv": COUNTS + "f,a,1,0,0\nf,b,1,-1,1"}, "Line 3"),
        ({"scores.txt": "f: 1", "tallies.csv": COUNTS + "f,a,1,0"}, "Line 2"),
        ({"scores.txt": "f: 1", "tallies.csv": "figure,document,value\nf,a,nan"}, "Line 2"),
    ],
)
def test_a_scorers_own_faults_are_named(files, words):
    with pytest.raises(ScorerFailed, match=words):
        read_scores(zipped(files), ["f"])


def test_tallies_add_up_by_document_and_are_aligned_by_name():
    first = {"scores.txt": "f: 0.666666", "tallies.csv": COUNTS + "f,b,1,0,0\nf,c,0,0,0\nf,b,0,1,0"}
    second = {"scores.txt": "f: 1", "tallies.csv": COUNTS + "f,a,0.5,0,0"}
    tallies = aligned([read_scores(zipped(it)).tallies["f"] for it in (first, second)])
    assert tallies[0].documents.names == ["a", "b", "c"]
    assert tallies[0].counts.tolist() == [[0, 0, 0], [1, 1, 0], [0, 0, 0]]
    assert tallies[1].counts.tolist() == [[0.5, 0, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.service
def test_a_file_named_run_starts_in_its_own_folder_and_cannot_change_its_input():
    script = (
        b"#!/bin/sh\r\npwd > scratch; echo $1 $input $2 $output $program $(cat scratch) $(ls $1/*)\r\n"
        b"touch $1/ref/x 2>/dev/null || echo 'f: 1' > $2/scores.txt\r\n"
    )
    files = {"scorer": {"run": script}, "gold": {"g": b""}, "run": {"d/r": b""}}
    name = "spanboard-test-scorer"
    outcome = run_scorer(ENGINE, name, image_id_of(ENGINE, busybox_image()), Caps(), **files)
    places = "/app/input /app/input /app/output /app/output /app/program /app/program"
    assert outcome.log == f"{places} /app/input/ref: g /app/input/res: d\n"
    assert read_scores(outcome.output).figures == {"f": 1}
    assert not leftovers(ENGINE, name)


@pytest.fixture
def command(tmp_path):
    write_scorer_task(tmp_path)

    def run(name, *runs, options=("--json",)):
        for number, content in enumerate(runs):
            (tmp_path / f"{number}.txt").write_bytes(content)
        scorer = ["--scorer", tmp_path / "scorer.zip", "--image", IMAGE, "--runtime", "runc", *options]
        files = [tmp_path / "answers.txt", *(tmp_path / f"{number}.txt" for number in range(len(runs)))]
        return CliRunner().invoke(main, [name, *map(str, scorer + files)])

    return run


@pytest.mark.service
def test_score_and_compare_run_a_scorer(command):
    scored = json.loads(command("score", answers(6, 2)).stdout)
    assert scored["runs"][0]["figures"] == {"codes": 0.75, "errors": 0.25, "found": 6, "wrong": 2}
    assert scored["runs"][0]["measures"]["codes"]["fp"] == 2

    runs = answers(1), answers(8)
    by_f1 = json.loads(command("compare", *runs, options=["--json", "--measure", "codes"]).stdout)
    assert [run["rank"] for run in by_f1["runs"]] == [2, 1] and by_f1["signature"] == scored["signature"]
    assert by_f1["pairs"][0]["p_f1"] == pytest.approx(2 / 2**7, abs=0.005)
    by_errors = command("compare", *runs, options=["--rank-on", "errors", "--lower-is-better"]).stdout
    assert by_errors.index("0.0000") < by_errors.index("0.8750")


@pytest.mark.service
def test_the_commands_say_whose_fault_it_is(command):
    refused, crashed = (command("score", answers(1, fault=it)) for it in ("refuse", "crash"))
    assert (refused.exit_code, crashed.exit_code) == (1, 1)
    error = json.loads(refused.stdout)["errors"][0]
    assert (error["code"], error["message"]) == ("scorer-refused", "Line 1 has no code.")
    assert "exit status 3" in json.loads(crashed.stdout)["errors"][0]["message"] and MARKER in crashed.stderr
    assert "--profile does not go with" in command("score", b"", options=["--profile", "meddocan"]).stderr


@pytest.mark.parametrize(("other", "folder"), [("./one/ner/a", ""), ("two/ner/a", "ner")])
def test_two_different_files_under_one_name_are_refused(other, folder):
    assert list(unpacked(tarred({"one/ner/a": "1", other: "1"}), folder=folder).values()) == [b"1"]
    with pytest.raises(Refused, match="Two different files"):
        unpacked(tarred({"one/ner/a": "1", other: "2"}), folder=folder)
