"""Tallies, and the ranking and statistics of every figure."""

from math import sqrt

import numpy as np
import pytest

from scoring import DocumentCode, Scorer
from scoring.figures import FIGURES, Figure, figure_named, outside_figure, ratio
from scoring.profile import parse_profile
from scoring.statistics import (
    TrackTallies,
    compare,
    compare_across,
    detectable_difference,
    gather,
    leaders_spread,
    randomization,
)
from scoring.statistics.drops import drop_interval
from scoring.statistics.tracks import gather_across
from scoring.tally import COUNTS, Documents, Tally

NEW_FIGURES = ["f5", "f0.5", "label_macro_f1", "document_mean_f1", "map"]
LABELS = ("common", "rare", "rarer", "not in the gold")


def tally_of(cells, documents=None):
    """From a (documents, labels, 4) array of TP, FP, FN and the precision at hits."""
    document, label = np.nonzero(cells.any(axis=2))
    columns = {name: cells[document, label, at].astype(int) for at, name in enumerate(COUNTS)}
    columns["precision_at_hits"] = cells[document, label, 3]
    return Tally(documents or Documents(len(cells)), document, columns, label, LABELS)


def simulated(chance, documents, recalls):
    """Runs on one gold, whose documents and labels are of uneven size."""
    gold = chance.poisson(chance.gamma(2, 1, (documents, 1)) * [2, 0.4, 0.05, 0])
    runs = []
    for recall in recalls:
        tp, fp = chance.binomial(gold, recall), chance.poisson(0.15, gold.shape)
        runs.append(np.dstack([tp, fp, gold - tp, tp * chance.integers(6, 13, gold.shape) / 12]))
    return runs


def plainly(name, cells):
    """A figure in floats, from the cells of its definition."""
    tp, fp, fn, at_hits = cells.sum(axis=0 if name == "label_macro_f1" else 1).T
    f1 = 2 * tp / np.maximum(2 * tp + fp + fn, 1)
    if name == "document_mean_f1":
        return np.where(tp + fp + fn, f1, 1).mean()
    if name in ("label_macro_f1", "map"):
        values = (at_hits / np.maximum(tp + fn, 1) if name == "map" else f1)[tp + fn > 0]
        return values.sum() / max(len(values), 1)
    weight = float(name[1:]) ** 2
    return (1 + weight) * tp.sum() / ((1 + weight) * tp.sum() + weight * fn.sum() + fp.sum() or 1)


def swapped_p_value(figure, first, second, shuffles):
    coins = randomization._coin_flips(np.random.PCG64(0), shuffles, len(first)).astype(bool)[:, :, None, None]
    gaps = [abs(figure(np.where(c, second, first)) - figure(np.where(c, first, second))) for c in coins]
    return (1 + sum(gap >= abs(figure(first) - figure(second)) - 1e-12 for gap in gaps)) / (shuffles + 1)


@pytest.mark.parametrize("name", NEW_FIGURES)
def test_each_shuffle_is_judged_as_the_definition_judges_it(name):
    runs = simulated(np.random.default_rng(0), 9, [0.8, 0.7, 0.3])
    runs += [runs[0], np.concatenate([runs[0][:-1], runs[2][-1:]])]  # many shuffles tie with these
    found = compare(list(map(tally_of, runs)), shuffles=199, rank_on=name)
    assert found.values == pytest.approx([plainly(name, run) for run in runs], abs=1e-12)
    for a, b in zip(*np.triu_indices(len(runs), k=1), strict=True):
        assert found.ranked_p_values[a, b] == swapped_p_value(
            lambda c: plainly(name, c), runs[a], runs[b], 199
        )
    on_f1 = compare(list(map(tally_of, runs)), shuffles=199)
    assert found.p_values[:, :, :3].tolist() == on_f1.p_values.tolist()
    assert found.rank_intervals[0].tolist() == found.rank_intervals[3].tolist()
    assert list(found.as_json("abcde")["pairs"][0]) == [
        "a",
        "b",
        "p_precision",
        "p_recall",
        "p_f1",
        f"p_{name}",
    ]


@pytest.mark.parametrize("name", NEW_FIGURES)
def test_each_test_keeps_its_alpha(name):
    """Two runs of one system are said to differ about one time in ten."""
    chance, trials = np.random.default_rng(1), 400
    differ = 0
    for seed in range(trials):
        sample = gather(list(map(tally_of, simulated(chance, 40, [0.75, 0.75]))), None, figure_named(name))
        differ += randomization.p_values(sample, 199, seed)[0, 1, 0] < 0.1
    assert differ / trials == pytest.approx(0.095, abs=3 * sqrt(0.1 * 0.9 / trials))


@pytest.mark.parametrize("name", NEW_FIGURES[1:])
def test_intervals_and_the_detectable_difference_agree_with_a_plain_bootstrap(name):
    chance = np.random.default_rng(2)
    runs = simulated(chance, 200, [0.8, 0.7])
    drawn = chance.integers(200, size=(1500, 200))
    values = np.array([[plainly(name, run[rows]) for rows in drawn] for run in runs])
    tallies = list(map(tally_of, runs))
    found = compare(tallies, shuffles=1, rank_on=name).intervals
    assert found == pytest.approx(
        np.percentile(values, [2.5, 97.5], axis=1).T, abs=0.3 * values.std(axis=1).max()
    )
    difference = detectable_difference(tallies, rank_on=name).difference
    assert difference == pytest.approx(2.487 * np.std(values[0] - values[1]), rel=0.15)
    low, high = drop_interval(*tallies, 0, None, None, rank_on=name)
    assert high - low == pytest.approx(3.92 * sqrt(values.var(axis=1).sum()), rel=0.1)


def test_patients_and_holm_work_on_any_figure():
    runs = simulated(np.random.default_rng(3), 60, [0.95, 0.6, 0.6, 0.1])
    options = {"shuffles": 49, "rank_on": "label_macro_f1"}
    by_patient = compare(list(map(tally_of, runs)), units=np.arange(60) % 30, **options).with_holm()
    summed = compare([tally_of(run[:30] + run[30:]) for run in runs], **options).with_holm()
    assert by_patient.as_json("abcd") == summed.as_json("abcd")
    assert (summed.holm_shuffles, summed.ranked_p_values[0, 3]) == (9999, pytest.approx(6 / 10_000))


def test_equal_means_tie_however_floats_would_sum_them():
    def run(*tenths):
        return np.array([[tp, 10 - tp, 10 - tp] for tp in tenths])

    assert 0.1 + 0.2 != 0.3 + 0.0
    assert compare([run(1, 2), run(3, 0), run(2, 2)], shuffles=9, rank_on="document_mean_f1").ranks == [
        2,
        2,
        1,
    ]


def test_a_new_figure_is_one_function_and_one_line(monkeypatch):
    """As docs/contributor.md shows it."""

    def jaccard(tp, fp, fn):
        return ratio(tp, tp + fp + fn)

    monkeypatch.setitem(FIGURES, "jaccard", Figure("jaccard", "J", "Jaccard index", jaccard))
    found = compare(
        [np.tile([3, 1, 0], (30, 1)), np.tile([1, 0, 2], (30, 1))], shuffles=99, rank_on="jaccard"
    )
    assert (found.values, found.ranked_p_values[0, 1]) == ([3 / 4, 1 / 3], 0.01)
    assert found.intervals.tolist() == [[3 / 4] * 2, [1 / 3] * 2]


def test_another_programs_mean_may_be_better_when_lower():
    errors = np.random.default_rng(4).uniform(0, 1e6, 50)
    tallies = [Tally.of_documents({"value": each}) for each in (errors + 5, errors, errors.copy())]
    figure = outside_figure("error", tallies[0], lower_is_better=True)
    found = compare(tallies, shuffles=99, rank_on=figure)
    assert (found.ranks, found.rank_intervals.tolist()) == ([3, 1, 1], [[3, 3], [1, 1], [1, 1]])
    assert found.values[1] == pytest.approx(errors.mean())
    pairs = found.as_json("abc")["pairs"]
    assert pairs[1:] == [{"a": "a", "b": "c", "p_error": 0.01}, {"a": "b", "b": "c", "p_error": 1}]
    counts = [Tally.from_counts(np.tile(row, (5, 1))) for row in ([1, 1, 1], [3, 0, 2])]
    assert compare(counts, shuffles=9, rank_on=outside_figure("strict", counts[0])).values == [0.5, 0.75]


@pytest.mark.parametrize("name", ["f0", "f02", "f2.0", "F2", "f-1", "f1e9", "f٢", "macro_f1", "f2\n", ""])
def test_an_unknown_figure_is_refused(name):
    with pytest.raises(ValueError, match="There is no figure"):
        compare([], rank_on=name)


@pytest.mark.parametrize("name", ["label_macro_f1", "map"])
def test_counts_by_document_do_not_give_every_figure(name):
    with pytest.raises(ValueError, match=r"score\.tallies"):
        compare([np.ones((3, 3))], rank_on=name)
    assert compare([], rank_on=name).with_holm().figures[-1] == name


@pytest.mark.parametrize("name", NEW_FIGURES)
def test_gold_without_annotations_has_statistics(name):
    scorer = Scorer.from_spans({"a": "x", "b": "y"}, {}, parse_profile('labels = ["A"]\n[codes]'))
    tallies = [scorer.score(run, ["concept"]).tallies["concept"] for run in ({}, {"a": [DocumentCode("1")]})]
    found = compare(tallies, shuffles=9, rank_on=name)
    assert found.values == ([1, 0.5] if name == "document_mean_f1" else [0, 0])
    assert found.ranked_p_values.tolist() == [[1, 1], [1, 1]]


def test_a_stored_tally_is_small_and_comes_back_whole():
    cells = simulated(np.random.default_rng(5), 5000, [0.8])[0]
    cells[7, 1, 0] = 2**40
    for tally in (
        tally_of(cells),
        Tally.from_counts(cells[:, 0, :3] / 2),
        Tally.from_counts(np.zeros((4, 3), int)),
    ):
        stored = Tally.from_bytes(tally.to_bytes())
        assert stored == tally != tally_of(cells[::-1])
        assert (stored.counts.tolist(), stored.counts.dtype) == (tally.counts.tolist(), tally.counts.dtype)
        assert len(tally.to_bytes()) < 200 + 4 * len(tally.document)
    with pytest.raises(ValueError, match="damaged"):
        Tally.from_bytes(tally.to_bytes()[:-5])
    with pytest.raises(ValueError, match="4 documents, not 5"):
        Tally.from_bytes(tally.to_bytes(), Documents(5))


def track(runs, prefix="note", rank_on="f1", patients=None):
    size = len(runs[0])
    documents = Documents(size, [f"{prefix}-{number}" for number in range(size)], patients)
    return TrackTallies([None if run is None else tally_of(run, documents) for run in runs], rank_on)


@pytest.mark.parametrize("patients", [None, np.arange(30) // 3])
def test_the_mean_of_a_track_and_itself_is_that_track(patients):
    runs = simulated(np.random.default_rng(6), 30, [0.8, 0.7, 0.6])
    same = track(runs, rank_on="label_macro_f1", patients=patients)
    both = compare_across([same, same], shuffles=499, by_patient=True)
    alone = compare(same.tallies, shuffles=499, rank_on="label_macro_f1", units=patients)
    assert (both.values, both.intervals.tolist()) == (alone.values, alone.intervals.tolist())
    assert both.ranked_p_values.tolist() == alone.ranked_p_values.tolist()
    apart = compare_across(
        [same, track(runs, "other", "label_macro_f1", patients)], shuffles=1, by_patient=True
    )
    assert np.ptp(apart.intervals, axis=1) == pytest.approx(
        np.ptp(alone.intervals, axis=1) / sqrt(2), rel=0.15
    )


def test_a_mean_across_tracks_swaps_shared_documents_together():
    chance = np.random.default_rng(7)
    spans, codes = simulated(chance, 12, [0.8, 0.6]), simulated(chance, 12, [0.7, 0.7])
    found = compare_across([track(spans), track(codes, rank_on="map")], shuffles=299)

    def mean(cells):
        return (plainly("f1", cells[:, :4]) + plainly("map", cells[:, 4:])) / 2

    first, second = (np.concatenate(team, axis=1) for team in zip(spans, codes, strict=True))
    assert found.as_json("ab")["pairs"] == [
        {"a": "a", "b": "b", "p_mean": swapped_p_value(mean, first, second, 299)}
    ]


@pytest.mark.parametrize("name", ["f1", *NEW_FIGURES[2:]])
def test_a_team_gets_0_in_a_track_that_it_lacks(name):
    first, second = simulated(np.random.default_rng(8), 40, [0.8, 0.8])
    tracks = [track([first, first]), track([second, None], "other", name), TrackTallies([None, None], name)]
    found, alone = compare_across(tracks, shuffles=99), compare(tracks[0].tallies, shuffles=1)
    assert found.values[1] == pytest.approx(alone.values[1] / 3)
    assert found.intervals[1] == pytest.approx(alone.intervals[1] / 3, abs=0.002)
    assert (found.ranks, found.ranked_p_values[0, 1]) == ([1, 2], 0.01)


def test_unrelated_documents_that_share_a_name_leave_the_test_and_the_intervals_right():
    chance, trials, differ = np.random.default_rng(10), 300, 0
    for seed in range(trials):
        tracks = [track(simulated(chance, size, [0.7, 0.7])) for size in (30, 20)]
        differ += randomization.p_values(gather_across(tracks), 199, seed)[0, 1, 0] < 0.1
    assert differ / trials == pytest.approx(0.095, abs=3 * sqrt(0.1 * 0.9 / trials))
    first, second = (simulated(chance, size, [0.8, 0.7]) for size in (400, 300))
    alike, apart = (compare_across([track(first), track(second, it)], shuffles=1) for it in ("note", "other"))
    assert np.ptp(alike.intervals, axis=1) == pytest.approx(np.ptp(apart.intervals, axis=1), rel=0.1)
    assert leaders_spread(alike).error == pytest.approx(leaders_spread(apart).error, rel=0.1)


def test_the_leaders_spread_of_a_track_and_itself_is_that_tracks():
    same = track(simulated(np.random.default_rng(11), 30, [0.5, 0.9, 0.8]))
    found = leaders_spread(compare_across([same, same], shuffles=1)).detectable(0.1)
    assert found == pytest.approx(detectable_difference(same.tallies[1:]))


def test_the_test_across_tracks_keeps_its_alpha():
    chance, trials = np.random.default_rng(9), 300
    differ = 0
    for seed in range(trials):
        runs, others = simulated(chance, 30, [0.75, 0.75]), simulated(chance, 20, [0.5, 0.5])
        tracks = [track(runs), track([run[:20] for run in runs], rank_on="map"), track(others, "other")]
        differ += randomization.p_values(gather_across(tracks), 199, seed)[0, 1, 0] < 0.1
    assert differ / trials == pytest.approx(0.095, abs=3 * sqrt(0.1 * 0.9 / trials))
