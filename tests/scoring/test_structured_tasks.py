"""Public tasks with relations, attributes, fragments and ranked codes, against their own scorers."""

import json

import pytest
from click.testing import CliRunner

from cli.main import main
from tests.conftest import SHARED_DATA

FOLDER = SHARED_DATA / "structure"
CASES = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else [{"run": "absent"}]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["run"])
def test_the_command_gives_the_expected_counts_and_figures(shared_data, case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    figures = {name for expected in case["measures"].values() for name in expected} - {"tp", "fp", "fn"}
    options = [*(f"--measure={name}" for name in case["measures"]), *(f"--figure={name}" for name in figures)]
    arguments = ["--profile", case["profile"], *options, *case["arguments"], case["gold"], case["run"]]
    result = CliRunner().invoke(main, ["score", "--json", *arguments])
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)["runs"][0]["measures"]
    for measure, expected in case["measures"].items():
        assert {name: found[measure][name] for name in expected} == pytest.approx(expected, abs=5e-7), measure
