import sys

import pytest

from baselines.documents import Document
from baselines.models import load_model, save_model, train_model
from scoring.findings import Refused
from tests.invented_notes import PROFILE, corpus

TEXT = "Ann is in Bath now."


@pytest.fixture(scope="module")
def model():
    """Bath is a town one time in four, and a number after "Lot" hardly ever a telephone."""
    return train_model(
        "filtered",
        PROFILE,
        [
            corpus(
                {
                    f"{number:02}": f"[CLIENT Ann] is in {'[TOWN Bath]' if number % 8 < 2 else 'Bath'} now.\n"
                    f"Lot 617-555-01{number:02} is used.\nCall [TELEPHONE 617-555-02{number:02}] today."
                    for number in range(40)
                }
            )
        ],
    )


def mentions(text, spans):
    return [text[start:end] for start, end, _ in spans[0]]


def test_it_marks_what_the_hybrid_only_doubts(model):
    assert mentions(TEXT, model.tagger.hybrid.tag([Document(TEXT)], 0)) == ["Ann"]
    assert mentions(TEXT, model.tagger.tag([Document(TEXT)], 0)) == ["Ann", "Bath"]


def test_the_filter_removes_a_rules_false_candidates(model):
    text = "Lot 617-555-0999 is used."
    assert "617-555-0999" in mentions(text, model.tagger.tag_with([Document(text)], lambda _: True))
    assert mentions(text, model.tagger.tag([Document(text)], 0)) == []


def test_one_patient_is_enough_to_train_on():
    model = train_model("filtered", PROFILE, [corpus({"a": "[CLIENT Ann] is in [TOWN Bath] now."})])
    assert {"Ann", "Bath"} <= set(mentions(TEXT, model.tagger.tag([Document(TEXT)], 0)))


def test_only_training_needs_scikit_learn(model, tmp_path, monkeypatch):
    save_model(model, tmp_path / "model")
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert load_model(tmp_path / "model").tagger.tag([Document(TEXT)], 0) == model.tagger.tag(
        [Document(TEXT)], 0
    )
    with pytest.raises(Refused, match="pip install scikit-learn"):
        train_model("filtered", PROFILE, [])
