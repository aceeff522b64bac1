"""Small invented inputs after public bug reports. Each must be scored right, or refused with its cause."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from cli.main import main

FOLDER = Path(__file__).parents[1] / "data" / "field-cases"
CASES = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_field_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(FOLDER)
    if "gone" in case:
        pytest.importorskip("faker")
    result = CliRunner().invoke(main, case["arguments"] + [str(tmp_path / "out")] * ("gone" in case))
    assert result.exit_code in (0, 1) and isinstance(result.exception, SystemExit | None), result.output
    if "gone" in case:
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert bool(files) == (result.exit_code == 0)
        written = "".join(f"{path.name}\n{path.read_text('utf-8')}\n" for path in files)
        assert [word for word in case["gone"] if word in written] == []
    elif result.exit_code:
        assert any(word in result.output for word in case.get("refusal", ())), result.output
    else:
        assert "counts" in case, "This input must be refused."
        measures = json.loads(result.stdout)["runs"][0]["measures"]
        counts = {name: {key: measures[name][key] for key in each} for name, each in case["counts"].items()}
        assert counts == case["counts"]
