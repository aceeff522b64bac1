import json

import pytest
from click.testing import CliRunner

from cli.main import main
from tests.run_files import BRAT, INPUTS, zipped

TOOLS = INPUTS.with_name("tool-outputs")
CASES = {
    folder / name: case
    for folder, expected in ((INPUTS / "runs", INPUTS), (TOOLS, TOOLS))
    for name, case in json.loads((expected / "expected.json").read_text()).items()
}


def call(command, run, *options, gold=INPUTS / "gold.zip"):
    arguments = [command, "--profile", "meddocan", *options, str(gold), str(run)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize("command", ["validate", "score"])
@pytest.mark.parametrize("run", CASES, ids=lambda run: run.name)
def test_sample_inputs(command, run):
    case = CASES[run]
    gold = run.with_name(case["gold"]) if "gold" in case else INPUTS / "gold.zip"
    result = call(command, run, "--json", *case.get("arguments", ()), gold=gold)
    answer = json.loads(result.stdout)
    assert result.exit_code == ("error" in case)
    if "error" in case:
        (error,) = answer["errors"]
        assert error["code"] == case["error"]
        assert all(error[field] == case[field] for field in ("file", "line") if field in case)
        return
    if command == "score":
        (answer,) = answer["runs"]
        assert case["entity"].items() <= answer["measures"]["entity"].items()
    else:
        assert answer["errors"] == []
    warnings = {warning["code"]: warning for warning in answer["warnings"]}
    assert warnings.keys() >= set(case["warnings"]) if case["warnings"] else warnings.keys() <= {"encoding"}
    assert warnings.get("offset-drift", {}).get("cause") == case.get("cause")


def test_people_see_the_mention_beside_the_text(tmp_path):
    (tmp_path / "run.zip").write_bytes(zipped(BRAT | {"nota-4.ann": "T1\tPAIS 0 4\t\x1b[2JPerú"}))
    output = call("validate", tmp_path / "run.zip").output
    assert "nota-4.ann:1 PAIS 0 4 “ [2JPerú” (the text has “Expl”)" in output
    assert "The run can be scored." in output


def test_people_are_told_of_a_suspect_run():
    assert "Submit anyway" in call("validate", INPUTS / "runs" / "drift-crlf.zip").output
