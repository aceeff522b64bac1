"""tests/data/models has a model of each system as release 1.1.0 saved it, and the spans that it then gave."""

import json
from pathlib import Path

import pytest

from baselines.models import load_model
from baselines.tagging import tag_texts
from scoring.readers import read_texts

DATA = Path(__file__).parents[1] / "data"
EXPECTED = json.loads((DATA / "models/expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("system", EXPECTED)
def test_a_model_of_format_1_tags_as_it_did(system):
    found = tag_texts(load_model(DATA / f"models/{system}.model"), read_texts(DATA / "inputs/gold.zip"))
    assert json.loads(json.dumps(found)) == EXPECTED[system]
    assert any(found.values())
