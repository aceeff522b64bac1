import doctest
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import spanboard_scoring
from spanboard_scoring import Scorer

ROOT = Path(__file__).resolve().parents[2]
TEXTS = {"b": "Ana, 54", "a": "Lugo"}
GOLD = {"b": [(0, 3, "PATIENT"), (5, 7, "ODD")], "a": [(0, 4, "ODDER")]}


def test_the_public_names():
    names = {name for name in vars(spanboard_scoring) if not name.startswith("_")}
    classes = {"CodedSpan", "Comparison", "Finding", "Profile", "Refused", "Score", "Scorer", "Span"}
    classes |= {"DetailedSpan", "DocumentCode", "Relation"}
    assert names == classes | {"compare", "detectable_difference", "load_profile"}


@pytest.mark.parametrize("page", ["scoring.md", "python-api.md"])
def test_the_examples_in_the_docs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").replace("```", "\n")
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, page, 0))
    assert result.attempted
    assert not result.failed


@pytest.mark.service
def test_imports_stay_lean():
    code = """
import sys, scoring.findings
assert "numpy" not in sys.modules
import cli.score
assert not {"django", "pydantic", "rich", "httpx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_signature_follows_the_gold_and_not_its_order_or_spelling():
    def signature(texts, gold):
        return Scorer.from_spans(texts, gold, "i2b2-2014").signature

    respelt = {"a": GOLD["a"] * 2, "b": [(5, 7, "odd"), (0, 3, "NAME/PATIENT")]}
    assert signature(dict(sorted(TEXTS.items())), respelt) == signature(TEXTS, GOLD)
    others = [
        signature(TEXTS, GOLD),
        signature({**TEXTS, "a": "Vigo"}, GOLD),
        signature({**TEXTS, "c": ""}, GOLD),
        signature(TEXTS, {**GOLD, "a": [(0, 3, "ODDER")]}),
        signature(TEXTS, {**GOLD, "a": [(0, 4, "CITY")]}),
    ]
    assert len(set(others)) == len(others)


def test_leak_is_estimated_unless_every_document_has_a_count():
    def leak(sentences):
        score = Scorer.from_spans(TEXTS, GOLD, "meddocan", sentences).score({})
        return score.leak, score.leak_estimated

    assert leak({"a": 4, "b": 6, "other": 90}) == (0.3, False)
    assert leak({"a": 4}) == (0.6, True)
    assert leak(None) == (1.5, True)


def test_threads_share_a_scorer():
    scorer = Scorer.from_spans(TEXTS, GOLD, "i2b2-2014")
    measures = scorer.profile.all_measures
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: scorer.score(GOLD, measures).as_json(), range(8)))
    assert {figures["f1"] for result in results for figures in result["measures"].values()} == {1}


def test_gold_without_its_text_is_an_error():
    with pytest.raises(ValueError, match="'a', which is not among the texts"):
        Scorer.from_spans({"b": ""}, GOLD, "meddocan")
