import random

import pytest

from spanboard_scoring import Scorer

GOLD = [["B-PER", "I-PER", "O"], [], ["I-PER", "B-LOC"]]


@pytest.mark.slow
def test_lists_of_tags_score_as_seqeval_scores_them():
    metrics = pytest.importorskip("seqeval.metrics")
    chance = random.Random(0)
    for prefixes in ("BI", "BIES"):
        tags = ["O", "O", *(f"{prefix}-{label}" for prefix in prefixes for label in ("PER", "LOC"))]
        gold = [chance.choices(tags, k=chance.randint(1, 8)) for _ in range(300)]
        run = [[chance.choice([tag, tag, chance.choice(tags)]) for tag in sentence] for sentence in gold]
        score = Scorer.from_tags(gold).score_tags(run)
        assert score["entity"]["precision"] == pytest.approx(metrics.precision_score(gold, run))
        assert score["entity"]["recall"] == pytest.approx(metrics.recall_score(gold, run))
        assert score.type_macro_f1 == pytest.approx(metrics.f1_score(gold, run, average="macro"))


def test_each_sentence_has_its_counts_under_any_measure():
    score = Scorer.from_tags(GOLD).score_tags(
        [["O", "B-PER", "I-PER"], [], ["I-PER", "B-ORG"]], ["partial", "token"]
    )
    assert score.counts["partial"].tolist() == [[0.5, 0.5, 0.5], [0, 0, 0], [1, 1, 1]]
    assert score.counts["token"].tolist() == [[1, 1, 1], [0, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (GOLD[:2], "3 sentences, and the run 2"),
        ([*GOLD[:2], ["O"]], "index 2 has 1 tags, and the gold's 2"),
        (["B-PER", "O", "O"], "a list of tags for each sentence"),
        ([[0, 1, 2], [], [0, 0]], "tags as text"),
        ([["PER", "O", "O"], *GOLD[1:]], "'PER' is not a tag"),
    ],
)
def test_tags_that_do_not_fit_the_gold(run, said):
    with pytest.raises(ValueError, match=said):
        Scorer.from_tags(GOLD).score_tags(run)


def test_tags_need_a_gold_of_tags():
    with pytest.raises(ValueError, match="from_tags"):
        Scorer.from_spans({"a": "ab"}, {}, "meddocan").score_tags([["O"]])
