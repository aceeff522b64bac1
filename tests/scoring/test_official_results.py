"""Every figure that the official scorers gave for the reference runs."""

import json
from math import sqrt

import pytest
from click.testing import CliRunner

from cli.main import main
from scoring import Scorer, compare

pytestmark = pytest.mark.slow


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text())


def assert_holds(found, expected, where):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where} {key}")
    else:
        assert found == pytest.approx(expected, abs=1e-9, rel=0), where


@pytest.mark.parametrize(
    ("folder", "golds"),
    [("meddocan", ["test-brat.zip", "test-xml.zip"]), ("official-sample", ["gold-brat.zip", "gold-xml.zip"])],
)
def test_meddocan(shared_data, folder, golds):
    sentences = shared_data / "meddocan" / "sentences.tsv"
    brat, xml = (Scorer.from_files(shared_data / folder / gold, "meddocan", sentences) for gold in golds)
    assert brat.signature == xml.signature
    for run, expected in expected_in(shared_data / folder).items():
        for scorer in (brat, xml):
            assert_holds(scorer.score_file(shared_data / folder / run).as_json(), expected, run)


def test_i2b2(shared_data):
    folder = shared_data / "i2b2-style"
    script, paper = (
        Scorer.from_files(folder / "gold.zip", name) for name in ("i2b2-2014", "i2b2-2014-paper")
    )
    for run, expected in expected_in(folder).items():
        assert_holds(paper.score_file(folder / run), expected.pop("paper_profile"), run)
        assert_holds(script.score_file(folder / run).as_json(), expected, run)


def test_significance(shared_data):
    folder = shared_data / "meddocan"
    expected = json.loads((folder / "significance.json").read_text())
    scorer = Scorer.from_files(folder / "test-brat.zip", "meddocan")
    names = sorted(expected["f1_intervals"])
    found = compare([scorer.score_file(folder / "runs" / f"{name}.zip").counts["entity"] for name in names])
    assert len(expected["pairs"]) == 231
    for pair in expected["pairs"]:
        estimates = found.p_values[names.index(pair["a"]), names.index(pair["b"])]
        for estimate, p in zip(estimates, (pair["p_precision"], pair["p_recall"], pair["p_f1"]), strict=True):
            assert abs(estimate - p) <= 5 * sqrt(p * (1 - p) / 9999) + 2 / 9999, pair
    for name, interval in zip(names, found.f1_intervals, strict=True):
        assert interval == pytest.approx(expected["f1_intervals"][name], abs=0.002)


def test_the_sentence_estimate_is_near_the_official_count(shared_data):
    folder = shared_data / "meddocan"
    score = Scorer.from_files(folder / "test-brat.zip", "meddocan").score_file(folder / "rough.zip")
    assert score.leak_estimated
    assert score.leak == pytest.approx(expected_in(folder)["rough.zip"]["leak"], rel=0.1)


def test_five_other_tasks_with_their_files_as_distributed(shared_data, monkeypatch):
    monkeypatch.chdir(shared_data / "more-tasks")
    for case in expected_in(shared_data / "more-tasks"):
        arguments = ["--json", "--profile", case["profile"], *case["arguments"], case["gold"], case["run"]]
        result = CliRunner().invoke(main, ["score", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        assert_holds(json.loads(result.stdout)["runs"][0]["measures"], case["measures"], case["run"])
